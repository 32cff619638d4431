#include "sizing/model_families.hpp"

#include <array>

namespace shakedown {

std::span<const ModelFamily> model_families() {
  using Bias = ModelFamily::Bias;
  using Experts = ModelFamily::Experts;
  using Windows = ModelFamily::Windows;
  using Norm = ModelShape::Norm;
  using QkNorm = AttentionShape::QkNorm;
  constexpr std::string_view deepseek_v3 = R"({"scoring_func": "sigmoid", "norm_topk_prob": true,
      "first_k_dense_replace": 3, "n_shared_experts": 1, "q_lora_rank": 1536})";
  static constexpr auto families = std::to_array<ModelFamily>({
      {.type = "llama"},
      {.type = "granite"},
      {.type = "smollm3", .defaults = R"({"tie_word_embeddings": true})"},
      {.type = "olmo2", .qk_norm = QkNorm::whole},
      {.type = "phi3", .bias = Bias::never, .windows = Windows::all},
      {.type = "mistral",
       .defaults = R"({"num_key_value_heads": 8, "sliding_window": 4096})",
       .bias = Bias::never,
       .windows = Windows::all},
      {.type = "mixtral",
       .defaults = R"({"num_key_value_heads": 8, "norm_topk_prob": true})",
       .bias = Bias::never,
       .windows = Windows::all,
       .experts = Experts::mixtral},
      {.type = "qwen2", .bias = Bias::always, .windows = Windows::qwen_late},
      {.type = "qwen2_moe",
       .bias = Bias::always,
       .windows = Windows::qwen_early,
       .experts = Experts::qwen},
      {.type = "qwen3",
       .defaults = R"({"head_dim": 128})",
       .qk_norm = QkNorm::per_head,
       .windows = Windows::qwen_late},
      {.type = "qwen3_moe",
       .defaults = R"({"use_sliding_window": false})",
       .qk_norm = QkNorm::per_head,
       .windows = Windows::all,
       .experts = Experts::qwen},
      {.type = "deepseek_v2",
       .defaults = R"({"n_shared_experts": 2, "q_lora_rank": 1536})",
       .experts = Experts::deepseek,
       .latent = true,
       .interleaved_rope = true},
      {.type = "deepseek_v3",
       .defaults = deepseek_v3,
       .experts = Experts::deepseek,
       .latent = true,
       .interleaved_rope = true},
      {.type = "kimi_k2",
       .defaults = deepseek_v3,
       .experts = Experts::deepseek,
       .latent = true,
       .interleaved_rope = true},
      {.type = "gpt_oss",
       .defaults = R"({"attention_bias": true, "head_dim": 64, "sliding_window": 128,
           "sliding_window_pattern": 2, "norm_topk_prob": true})",
       .windows = Windows::pattern,
       .experts = Experts::gpt_oss},
      {.type = "gemma",
       .defaults = R"({"tie_word_embeddings": true, "head_dim": 256,
           "hidden_activation": "gelu_pytorch_tanh"})",
       .norm = Norm::rms_offset},
      {.type = "gemma2",
       .defaults = R"({"tie_word_embeddings": true, "head_dim": 256, "sliding_window": 4096,
           "sliding_window_pattern": 2, "hidden_activation": "gelu_pytorch_tanh",
           "attn_logit_softcapping": 50, "final_logit_softcapping": 30})",
       .windows = Windows::pattern,
       .norm = Norm::rms_offset,
       .norms_per_layer = 4},
      // Its published configs leave out whatever equals the default.
      {.type = "gemma3_text",
       .defaults = R"({"tie_word_embeddings": true, "head_dim": 256, "sliding_window": 4096,
           "sliding_window_pattern": 6, "hidden_activation": "gelu_pytorch_tanh",
           "vocab_size": 262208, "num_attention_heads": 8, "num_key_value_heads": 4,
           "max_position_embeddings": 131072, "rope_theta": 1000000})",
       .qk_norm = QkNorm::per_head,
       .windows = Windows::pattern,
       .norm = Norm::rms_offset,
       .norms_per_layer = 4},
      {.type = "glm4",
       .defaults = R"({"attention_bias": true, "head_dim": 128, "partial_rotary_factor": 0.5})",
       .bias = Bias::on_qkv,
       .norms_per_layer = 4,
       .interleaved_rope = true},
      {.type = "glm4_moe",
       .defaults = R"({"scoring_func": "sigmoid", "norm_topk_prob": true, "use_qk_norm": false,
           "first_k_dense_replace": 1, "n_shared_experts": 1, "partial_rotary_factor": 0.5})",
       .bias = Bias::on_qkv,
       .qk_norm = QkNorm::per_head,
       .experts = Experts::deepseek},
      {.type = "llama4_text",
       .defaults = R"({"head_dim": 128, "attention_chunk_size": 8192, "scoring_func": "sigmoid",
           "rope_theta": 500000})",
       .qk_norm = QkNorm::unweighted,
       .windows = Windows::chunked,
       .experts = Experts::llama4,
       .interleaved_rope = true},
      {.type = "nemotron",
       .defaults = R"({"hidden_act": "relu2", "partial_rotary_factor": 0.5})",
       .norm = Norm::layer,
       .gated = false},
      {.type = "gpt_neox",
       .defaults = R"({"hidden_act": "gelu", "attention_bias": true, "mlp_bias": true,
           "rotary_pct": 0.25})",
       .norm = Norm::layer,
       .gated = false},
      {.type = "gpt2",
       .defaults = R"({"activation_function": "gelu_new", "attention_bias": true, "mlp_bias": true,
           "tie_word_embeddings": true, "n_positions": 1024, "layer_norm_epsilon": 1e-5})",
       .norm = Norm::layer,
       .gated = false,
       .learned_positions = true},
  });
  return families;
}

std::span<const VisionFamily> vision_families() {
  static constexpr auto families = std::to_array<VisionFamily>({
      {"qwen2_vl", "qwen2"},
      {"qwen2_5_vl", "qwen2"},
      {"qwen3_vl", "qwen3"},
      {"qwen3_vl_moe", "qwen3_moe"},
      {"gemma3", "gemma3_text"},
      {"llama4", "llama4_text"},
      {"mistral3", "mistral"},
  });
  return families;
}

std::vector<std::string> known_model_types() {
  std::vector<std::string> types;
  for (const ModelFamily& family : model_families()) types.emplace_back(family.type);
  for (const VisionFamily& family : vision_families()) types.emplace_back(family.type);
  return types;
}

}  // namespace shakedown
