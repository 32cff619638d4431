"""Saves a small config of each family that shakedown knows, and prints the parameters of the model
that transformers builds from it. It runs under the Python that has PyTorch."""

import json
import pathlib
import sys

import torch
import transformers

TEXT = {
    "hidden_size": 96,
    "intermediate_size": 160,
    "num_hidden_layers": 4,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "vocab_size": 310,
    "pad_token_id": 0,
}
ROUTED = {"num_experts_per_tok": 2, "moe_intermediate_size": 40}
SHARED = ROUTED | {"n_routed_experts": 8, "n_shared_experts": 2, "first_k_dense_replace": 1}
LATENT = SHARED | {"num_key_value_heads": 6, "kv_lora_rank": 24, "v_head_dim": 20}
TOWER = {"hidden_size": 64, "intermediate_size": 88, "num_hidden_layers": 3, "image_size": 56}
QWEN_TOWER = {"depth": 3, "hidden_size": 64, "intermediate_size": 88, "out_hidden_size": 96}
TAPPED_TOWER = QWEN_TOWER | {"deepstack_visual_indexes": [0, 1]}
LLAMA4 = {"intermediate_size_mlp": 200, "interleave_moe_layer_step": 2, "num_local_experts": 4}

PLAIN = "granite smollm3 olmo2 phi3 mistral mixtral qwen2 qwen3 gemma gemma2 gemma3_text glm4"
LANGUAGE = {name: {} for name in PLAIN.split()} | {
    "llama": {"attention_bias": True, "mlp_bias": True, "tie_word_embeddings": True},
    "nemotron": {},
    "olmo3": {},
    "olmoe": {"num_experts": 8},
    "granitemoe": {},
    "ministral": {"head_dim": 16},
    "ministral3": {},
    "minimax_m2": {"num_local_experts": 8},
    "gpt_neox": {"num_key_value_heads": None},
    "gpt2": {"num_key_value_heads": None, "intermediate_size": None},
    "gpt_oss": {"num_local_experts": 8},
    "qwen2_moe": ROUTED | {"num_experts": 8, "mlp_only_layers": [1]},
    "qwen3_moe": ROUTED | {"num_experts": 8, "decoder_sparse_step": 2},
    "deepseek_v2": LATENT | {"q_lora_rank": None},
    "deepseek_v3": LATENT | {"q_lora_rank": 32, "attention_bias": True},
    "glm4_moe": SHARED | {"use_qk_norm": True, "attention_bias": True, "head_dim": 32},
    "llama4_text": LLAMA4,
}
VISION = {
    "qwen2_vl": ({}, {"depth": 3, "embed_dim": 64, "hidden_size": 96}),
    "qwen2_5_vl": ({}, QWEN_TOWER),
    "qwen3_vl": ({}, TAPPED_TOWER),
    "qwen3_vl_moe": (ROUTED | {"num_experts": 8}, TAPPED_TOWER),
    "gemma3": ({}, TOWER | {"num_attention_heads": 4, "vision_use_head": False}),
    "llama4": (LLAMA4, TOWER),
    "mistral3": ({}, TOWER),
}


def main():
    cases = [
        (name, transformers.AutoModelForCausalLM, TEXT | own) for name, own in LANGUAGE.items()
    ]
    for name, (text, tower) in VISION.items():
        keys = {"text_config": TEXT | text, "vision_config": dict(tower)}
        cases.append((name, transformers.AutoModelForImageTextToText, keys))
    counts = {}
    for name, builder, keys in cases:
        config = transformers.AutoConfig.for_model(name, **keys)
        (pathlib.Path(sys.argv[1]) / f"{name}.json").write_text(config.to_json_string(False))
        with torch.device("meta"):
            model = builder.from_config(config)
        counts[f"{name}.json"] = sum(weight.numel() for weight in model.parameters())
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
