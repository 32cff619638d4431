"""What may stand between shakedown and a model: TLS, keys, and gateways that offer less."""

import pytest

from gateway import certificate, gateway
from scenarios import FEATURES, NUMERICS, checks, pair

KEY = "sk-4f9a1c7e2b8d6053"
TENANT = "tenant-91c3e7a5"


def behind(plan, **options):
    return gateway(plan["platforms"]["new"]["url"], **options)


def streaming_plan(sim, new=""):
    return pair(sim, new, requirements={"features": ["streaming"]})


def test_https_with_a_private_authority(sim, pilot, tmp_path):
    plan = pair(sim)
    with behind(plan, tls=certificate(tmp_path, "127.0.0.1")) as new:
        plan["platforms"]["new"] = {"url": new.url, "ca_file": "ca.pem"}
        run = pilot(plan, *NUMERICS)
    assert run.code == 0, run.output
    assert len(new.calls) > 128


@pytest.mark.parametrize(
    ("address", "trust"), [("127.0.0.1", {}), ("127.0.0.2", {"ca_file": "ca.pem"})]
)
def test_an_unknown_authority_or_another_hosts_name_is_refused(
    sim, pilot, tmp_path, address, trust
):
    plan = pair(sim)
    with behind(plan, tls=certificate(tmp_path, address)) as new:
        plan["platforms"]["new"] = {"url": new.url, **trust}
        run = pilot(plan, *NUMERICS)
    assert (run.code, new.calls) == (64, [])
    assert "certificate" in run.stderr
    assert not run.directory.exists()


def assert_no_secret(run):
    files = [path.read_bytes() for path in run.directory.rglob("*") if path.is_file()]
    for content in [run.output.encode(), *files]:
        assert KEY.encode() not in content
        assert TENANT.encode() not in content


def test_keys_arrive_and_are_kept_nowhere(sim, pilot, monkeypatch):
    def repeat_headers(call):
        if "stop" in (call.body or {}):
            return 400, {"error": {"message": f"not allowed for {call.headers}"}}
        return None

    monkeypatch.setenv("NEW_KEY", KEY)
    monkeypatch.setenv("TENANT", TENANT)
    plan = streaming_plan(sim, "--api-key-env=NEW_KEY")
    with behind(plan, intercept=repeat_headers) as new, gateway(sim()) as old:
        secrets = {"api_key_env": "NEW_KEY", "headers": {"X-Tenant": "id ${TENANT}"}}
        plan["platforms"] = {"old": {"url": old.url}, "new": {"url": new.url, **secrets}}
        run = pilot(plan, *FEATURES)
    assert run.code == 0, run.output
    sent = {(call.headers["authorization"], call.headers["x-tenant"]) for call in new.calls}
    assert sent == {(f"Bearer {KEY}", f"id {TENANT}")}
    assert not any({"authorization", "x-tenant"} & set(call.headers) for call in old.calls)
    assert "[redacted]" in run.result["platforms"]["new"]["capabilities"]["stop"]["detail"]
    assert_no_secret(run)


def test_a_key_that_a_launched_server_prints_is_masked(sim, pilot):
    new = {"launch": 'echo "port {port}, key $NEW_KEY"; exit 1', "api_key_env": "NEW_KEY"}
    run = pilot({"platforms": {"old": {"url": sim()}, "new": new}}, *FEATURES, env={"NEW_KEY": KEY})
    assert "key [redacted]" in run.stdout
    assert_no_secret(run)


def test_a_wrong_key_names_the_variable_that_mends_it(sim, pilot, monkeypatch):
    monkeypatch.setenv("SERVER_KEY", KEY)
    plan = streaming_plan(sim, "--api-key-env=SERVER_KEY")
    refused = pilot(plan, *FEATURES)
    assert refused.code == 64
    assert "SHAKEDOWN_NEW_API_KEY" in refused.stderr
    assert pilot(plan, *FEATURES, env={"SHAKEDOWN_NEW_API_KEY": KEY}).code == 0


def without_chat(call):
    return (404, {"error": "not found"}) if "/chat/" in call.path else None


def without_v1(call):
    if call.path.startswith("/v1"):
        return 404, {"error": "not found"}
    if call.path in ["/models", "/completions", "/chat/completions"]:
        call.path = "/v1" + call.path
    return None


def without_stream_options(call):
    refused = "stream_options" in (call.body or {})
    return (400, {"error": "extra fields are not permitted"}) if refused else None


@pytest.mark.parametrize(("fault", "code"), [("", 0), ("noise=1", 1)])
@pytest.mark.parametrize("limit", [without_chat, without_v1, without_stream_options])
def test_a_server_that_offers_less_is_still_judged(sim, pilot, limit, fault, code):
    plan = pair(sim, fault)
    with behind(plan, intercept=limit) as new:
        plan["platforms"]["new"]["url"] = new.url
        run = pilot(plan, *NUMERICS)
    assert run.code == code, run.output
    assert "alone" in checks(run, "fail" if fault else "pass")
    old, new = (run.result["platforms"][name]["profile"] for name in ["old", "new"])
    assert old["api"] == new["api"] == ("completions" if limit is without_chat else "chat")
    assert new["refused_fields"] == (["stream_options"] if limit is without_stream_options else [])
