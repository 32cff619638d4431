"""The operators stage on real CPU PyTorch, with faults planted in it."""

import json
import shlex

from conftest import ROOT

# DeepSeek-V3's sizes.
HUGE = {
    "model_type": "deepseek_v3",
    "hidden_size": 7168,
    "intermediate_size": 18432,
    "num_hidden_layers": 61,
    "num_attention_heads": 128,
    "num_key_value_heads": 128,
    "vocab_size": 129280,
    "q_lora_rank": 1536,
    "kv_lora_rank": 512,
    "qk_nope_head_dim": 128,
    "qk_rope_head_dim": 64,
    "v_head_dim": 128,
    "n_routed_experts": 256,
    "num_experts_per_tok": 8,
    "n_shared_experts": 1,
    "moe_intermediate_size": 2048,
    "first_k_dense_replace": 3,
    "n_group": 8,
    "topk_group": 4,
    "scoring_func": "sigmoid",
    "max_position_embeddings": 163840,
}


def box(python, faults="", **settings):
    words = [python, ROOT / "tests/e2e/operator_faults.py", faults] if faults else [python]
    return {"python": shlex.join(map(str, words)), "device": "cpu"} | settings


def cases_of(run, platform):
    return run.result["platforms"][platform]["operators"]["cases"]


def flawed(run, platform, check):
    return {
        case["op"]
        for case in cases_of(run, platform)
        if any(flaw["check"] == check and flaw["status"] == "fail" for flaw in case["flaws"])
    }


def test_planted_faults_are_named_and_an_unchanged_platform_passes(pilot, shakedown, torch_python):
    plan = {
        "operators": {"precisions": ["fp32", "bf16"], "compile": False},
        "platforms": {
            "reference": box(torch_python, precision="fp32"),
            "same": box(torch_python, precision="bf16", accelerator="h100"),
            "ascend": box(torch_python, "ascend_habits"),
            "broken": box(torch_python, "plain_faults"),
            "subtle": box(torch_python, "subtle_faults"),
        },
    }
    run = pilot(plan, "--quick")
    assert run.code == 1, run.output
    same = run.result["platforms"]["same"]
    assert same["verdict"] == "qualified", run.output
    assert "built-in model" in same["scope"]
    assert run.result["platforms"]["ascend"]["verdict"] == "qualified", run.output
    assert {"gelu", "attention"} <= {case["op"] for case in cases_of(run, "ascend")}
    # Only equal inputs are compared.
    assert all(case["reference_error"] is not None for case in cases_of(run, "same"))
    assert "of the stated 989" in same["metrics"]["matmul_tflops_bf16"]["note"]
    assert {"memory_gb_s", "usable_memory_gb", "launch_overhead_s"} <= same["metrics"].keys()

    for check, op in [("accuracy", "silu"), ("speed", "log_softmax"), ("stability", "embedding")]:
        assert flawed(run, "broken", check) == {op}
        assert run.finding("broken", check)["status"] == "fail"
        assert op in run.finding("broken", check)["summary"]
    assert "SIGABRT" in run.finding("broken", "stability")["summary"]
    unrun = {case["op"] for case in cases_of(run, "broken") if case["ending"] != "ran"}
    assert unrun == {"embedding"}

    assert flawed(run, "subtle", "accuracy") == {"layer_norm", "matmul", "attention", "rms_norm"}
    wrong = {case["name"] for case in cases_of(run, "subtle") if case["status"] == "fail"}
    assert {"attention", "sliding_attention"} <= wrong
    assert "vision_attention" not in wrong
    assert flawed(run, "subtle", "nans") == {"softmax"}
    assert flawed(run, "subtle", "fallback") == {"argmax"}
    assert flawed(run, "subtle", "support") == {"patches"}
    page = (run.directory / "report.html").read_text("utf-8")
    assert "Roofline" in page
    assert "built-in prompts" not in page
    assert "/opt/&lt;private&gt;" in page

    copy = run.directory.with_name("shared")
    assert shakedown("judge", run.directory, "--share", copy).code == 1
    texts = [path.read_text("utf-8") for path in copy.iterdir()]
    assert texts
    assert not any("no kernel in" in text for text in texts)

    plan["requirements"] = {"operators": {"matmul_tflops": {"bf16": 500}, "precisions": ["fp8"]}}
    run.plan.write_text(json.dumps(plan))
    assert shakedown("judge", run.directory, "--plan", run.plan).code == 1
    assert run.finding("same", "matmul_tflops_bf16")["status"] == "fail"
    assert run.finding("same", "required")["status"] == "inconclusive"


def test_a_huge_model_is_reduced_and_compiled(pilot, torch_python, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(HUGE))
    plan = {
        "model_config": "config.json",
        "operators": {"compile_backend": "aot_eager"},
        "requirements": {"operators": {"compile": True}},
        "platforms": {"box": box(torch_python)},
    }
    run = pilot(plan, "--quick")
    assert run.code == 0, run.output
    assert "QUALIFIED for operators (at reduced shapes) only" in run.stdout
    assert run.finding("box", "compile")["status"] == "pass"
    passed = {case["name"] for case in cases_of(run, "box") if case["status"] == "pass"}
    assert {"latent_attention", "routing", "expert_up", "int4_weights", "fp8_quantize"} <= passed


def test_a_hang_and_a_stale_compiler_are_named(pilot, torch_python):
    plan = {
        "operators": {"precisions": ["fp32"], "timeout": "10s"},
        "platforms": {"box": box(torch_python, "hang,stale_compiler", precision="fp32")},
    }
    run = pilot(plan, "--quick")
    assert run.code == 1, run.output
    assert flawed(run, "box", "stability") == {"top_p"}
    assert "hangs" in run.finding("box", "stability")["summary"]
    assert run.finding("box", "accuracy")["status"] == "pass"
    assert "differs from eager mode" in run.finding("box", "compile")["summary"]


def test_a_dry_run_starts_nothing(pilot):
    run = pilot({"platforms": {"box": box("no-such-python")}}, "--dry-run")
    assert run.code == 0, run.output
    assert "cases of a small built-in model" in run.stdout
    assert "prompts" not in run.stdout
