"""The capability stage against simulated servers with one fault each, and a real one."""

import shlex

import pytest

# Few slots and a known pace, so that a queue can form.
PACED = ["--slots", "2", "--tpot", "2ms"]


def capability_plan(sim, candidate, **requirements):
    platforms = {"old": {"url": sim()}, "new": candidate}
    return {"reference": "old", "platforms": platforms, "requirements": requirements}


def try_features(pilot, plan):
    run = pilot(plan, "--quick", "--only", "capability")
    cells = run.result["platforms"]["new"]["capabilities"]
    return run, {feature: cell["support"] for feature, cell in cells.items()}


def faults(*names):
    return [word for name in names for word in ("--fault", name)]


def test_every_feature_works_on_an_honest_server(sim, pilot):
    plan = capability_plan(sim, {"url": sim(*PACED, "--reasoning")}, context=4096)
    run, support = try_features(pilot, plan)
    assert set(support.values()) == {"works"}, support
    assert run.code == 0


def test_rounding_noise_breaks_no_feature(sim, pilot):
    _, support = try_features(pilot, capability_plan(sim, {"url": sim(*faults("noise=0.05"))}))
    assert set(support.values()) <= {"works", "untestable"}, support


@pytest.mark.parametrize(
    ("effect", "expected", "features"),
    [
        ("ignore", "ignored", "usage logprobs seed top_k stop n ignore_eos json_mode json_schema"),
        ("ignore", "ignored", "tools images context_refusal prompt_logprobs prefix_caching"),
        ("ignore", "ignored", "streaming tools_parallel tools_forced"),
        ("refuse", "refused", "logprobs seed top_k stop n ignore_eos json_mode json_schema"),
        ("refuse", "refused", "tools images prompt_logprobs"),
        ("wrong", "wrong", "usage logprobs stop n json_mode json_schema tools images"),
        ("wrong", "wrong", "tools_streamed context_refusal prompt_logprobs"),
    ],
)
def test_a_required_feature_that_does_not_work_fails(sim, pilot, effect, expected, features):
    names = features.split()
    url = sim(*faults(*(f"{effect}={name}" for name in names)))
    run, support = try_features(pilot, capability_plan(sim, {"url": url}, features=names))
    assert {name: support[name] for name in names} == dict.fromkeys(names, expected)
    assert {run.finding("new", name)["status"] for name in names} == {"fail"}
    assert run.code == 1


def test_a_feature_that_nobody_required_is_only_noted(sim, pilot):
    plan = capability_plan(sim, {"url": sim(*faults("ignore=stop"))}, features=["tools"])
    run, _ = try_features(pilot, plan)
    assert run.finding("new", "stop")["status"] == "skipped"
    assert any("stop (ignored)" in note for note in run.result["platforms"]["new"]["notes"])
    assert run.code == 0


def test_a_required_feature_that_the_model_cannot_show_is_inconclusive(sim, pilot):
    run, support = try_features(pilot, capability_plan(sim, {"url": sim()}, features=["reasoning"]))
    assert support["reasoning"] == "untestable"
    assert run.code == 2


@pytest.mark.parametrize("flags", [faults("truncate=3000"), ["--context", "2048"]])
def test_a_short_context_fails(sim, pilot, flags):
    run, _ = try_features(pilot, capability_plan(sim, {"url": sim(*flags)}, context=4096))
    assert run.finding("new", "context")["status"] == "fail"


def test_abandoned_streams_that_keep_their_slots_are_caught(sim, pilot):
    url = sim(*PACED, *faults("no_cancel"))
    _, support = try_features(pilot, capability_plan(sim, {"url": url}))
    assert support["cancellation"] == "ignored"


def test_a_crash_fails_and_the_other_probes_still_run(binary, sim, pilot):
    launch = f"{shlex.quote(str(binary))} sim --port {{port}} --fault crash@feature=n"
    run, support = try_features(pilot, capability_plan(sim, {"launch": launch}))
    assert support["n"] == "crashed"
    assert support["images"] == "works"
    assert run.code == 1


def test_a_shared_reference_gets_no_risky_probe(sim, pilot):
    plan = capability_plan(sim, {"url": sim()}, features=["n"])
    plan["platforms"]["old"]["url"] = sim(*faults("crash@feature=n", "crash@images"))
    run, _ = try_features(pilot, plan)
    cells = run.result["platforms"]["old"]["capabilities"]
    assert cells["n"]["support"] == cells["images"]["support"] == "untestable"
    assert run.code == 0


def test_random_weights_on_a_real_server_are_never_wrong(llama_server, tiny_model, sim, pilot):
    command = shlex.join(map(str, [llama_server, "-m", tiny_model("f16"), "-t", 1, "-np", 2]))
    plan = capability_plan(sim, {"launch": command + " -c 2048 --port {port}"})
    _, support = try_features(pilot, plan)
    assert not {"wrong", "crashed"} & set(support.values()), support
    for feature in ["streaming", "usage", "logprobs", "prefix_caching", "context_refusal"]:
        assert support[feature] == "works", support
    assert support["prompt_logprobs"] != "works"
