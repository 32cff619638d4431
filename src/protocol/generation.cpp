#include "protocol/generation.hpp"

#include <algorithm>

#include "base/json.hpp"

namespace shakedown {
namespace {

void lay_over(json::object& body, const std::string& more) {
  if (more.empty()) return;
  for (const auto& [key, value] : parse_object(more)) body[key] = value;
}

void add_input(json::object& body, const Generation& generation, bool chat) {
  if (!generation.ids.empty()) {
    body["prompt"] = json::array(generation.ids.begin(), generation.ids.end());
    return;
  }
  lay_over(body, generation.prompt.options);
  if (!chat) {
    body["prompt"] = generation.prompt.text + generation.prefill;
    return;
  }
  json::array messages = items(parse_json(generation.prompt.messages).value_or(nullptr));
  if (!generation.prefill.empty()) {
    messages.push_back(json::object{{"role", "assistant"}, {"content", generation.prefill}});
    // For vLLM and SGLang. llama-server and Ollama continue a last assistant message unasked.
    body["continue_final_message"] = true;
    body["add_generation_prompt"] = false;
  }
  body["messages"] = std::move(messages);
}

}  // namespace

const std::vector<std::string>& optional_fields() {
  static const std::vector<std::string> fields{"stream_options", "top_p", "frequency_penalty",
                                               "presence_penalty", "repetition_penalty"};
  return fields;
}

Request build_request(const Generation& generation, const Platform& platform,
                      const Profile& profile) {
  const bool chat = generation.ids.empty() && profile.api == Api::chat;
  const auto refused = [&](const char* field) {
    return std::ranges::count(profile.refused_fields, field) > 0;
  };
  const bool streamed = generation.streamed && !refused("stream");
  json::object body{{"model", profile.model}, {"temperature", 0},      {"top_p", 1},
                    {"frequency_penalty", 0}, {"presence_penalty", 0}, {"repetition_penalty", 1}};
  if (profile.model.empty()) body.erase("model");
  if (streamed) body["stream_options"] = json::object{{"include_usage", true}};
  for (const std::string& field : profile.refused_fields) body.erase(field);
  add_input(body, generation, chat);
  lay_over(body, platform.extra_body);
  if (!streamed) body.erase("stream_options");
  if (generation.unsteered) {
    for (const char* key : {"response_format", "tool_choice", "stop", "ignore_eos", "min_tokens"})
      body.erase(key);
  }
  body["stream"] = streamed;
  body[chat && refused("max_tokens") ? "max_completion_tokens" : "max_tokens"] =
      generation.max_tokens;
  if (generation.top_logprobs > 0) {
    body[chat ? "top_logprobs" : "logprobs"] = generation.top_logprobs;
    if (chat) body["logprobs"] = true;
  }
  lay_over(body, generation.extra);
  return {.route = chat ? Route::chat : Route::completions,
          .body = json::serialize(body),
          .streamed = streamed,
          .max_tokens = generation.max_tokens};
}

Request build_request(const Turn& turn, const Platform& platform, const Profile& profile) {
  Generation generation;
  generation.prompt = turn.prompt;
  generation.max_tokens = turn.max_tokens;
  if (turn.forces_length) generation.extra = R"({"ignore_eos":true})";
  return build_request(generation, platform, profile);
}

}  // namespace shakedown
