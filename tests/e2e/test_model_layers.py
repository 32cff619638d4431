"""SmolLM2-135M, compared layer by layer."""

import json
import struct

# The stage's single operators have their own tests, and would double this one's time.
LAYERS_ONLY = """
import sys, types

sys.modules["shakedown_agent.operators"] = types.SimpleNamespace(main=lambda _request: None)
"""

# One module's result is 0.1% too large.
SKEW = """
import torch

real = torch.nn.Module.to

def to(model, *args, **options):
    module = dict(model.named_modules()).get("model.layers.3.mlp.down_proj")
    if module is not None:
        module.register_forward_hook(lambda _module, _inputs, output: output * 1.001)
    return real(model, *args, **options)

torch.nn.Module.to = to
"""


def copy_with_one_weight_doubled(source, folder, tensor):
    folder.mkdir()
    (folder / "config.json").write_bytes((source / "config.json").read_bytes())
    data = bytearray((source / "model.safetensors").read_bytes())
    (length,) = struct.unpack_from("<Q", data)
    place = 8 + length + json.loads(data[8 : 8 + length])[tensor]["data_offsets"][0]
    # The exponent of a bf16 starts at bit 7.
    struct.pack_into("<H", data, place, struct.unpack_from("<H", data, place)[0] + (1 << 7))
    (folder / "model.safetensors").write_bytes(data)


def test_a_perturbed_layer_is_named_and_rounding_is_not(pilot, torch_python, smollm2, tmp_path):
    for name, text in (("sound", LAYERS_ONLY), ("skew", LAYERS_ONLY + SKEW)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "sitecustomize.py").write_text(text)
    tensor = "model.layers.5.self_attn.v_proj.weight"
    copy_with_one_weight_doubled(smollm2, tmp_path / "copy", tensor)
    box = {"python": torch_python, "device": "cpu", "env": {"PYTHONPATH": tmp_path / "sound"}}
    platforms = {
        "reference": box,
        "same": box,
        "half": box | {"precision": "bf16"},
        "faulty": box | {"layers": "copy", "env": {"PYTHONPATH": tmp_path / "skew"}},
    }
    run = pilot({"layers": {"model": smollm2, "depth": 6}, "platforms": platforms}, "--quick")
    (tmp_path / "copy/model.safetensors").unlink()

    assert run.code == 1, run.output
    for name in ("same", "half"):
        for check in ("layers", "layer_weights"):
            assert run.finding(name, check)["status"] == "pass", run.finding(name, check)
    assert run.result["platforms"]["half"]["layers"]["precision"] == "bf16"
    layers = run.result["platforms"]["faulty"]["layers"]
    assert (layers["first"]["module"], layers["cause"]) == (
        "model.layers.3.mlp.down_proj",
        "arithmetic",
    )
    assert run.finding("faulty", "layers")["status"] == "fail"
    assert [weight["name"] for weight in layers["differing_weights"]] == [tensor]
    assert run.finding("faulty", "layer_weights")["status"] == "fail"
    assert "Each module by itself" in (run.directory / "report.html").read_text()
