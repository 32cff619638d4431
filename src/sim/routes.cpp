#include "sim/routes.hpp"

#include <fmt/format.h>
#include <array>

#include "base/json.hpp"
#include "sim/fields.hpp"
#include "sim/vocabulary.hpp"
#include "sim/wire.hpp"

namespace shakedown::sim {
namespace {

std::string shown_template(const json::value& body, const Settings& settings) {
  const bool other = active(settings.faults, Effect::other_template, {}).has_value();
  return std::string(other ? other_system_turn : "") + render_chat(body, settings).text;
}

std::string list_models(const json::value& /*body*/, const Settings& settings) {
  return fmt::format(
      R"({{"object":"list","data":[{{"id":{},"object":"model","owned_by":"shakedown-sim"{}}}]}})",
      json_string(settings.model),
      settings.dialect == Dialect::vllm ? fmt::format(",\"max_model_len\":{}", settings.context)
                                        : "");
}

std::string show_version(const json::value& /*body*/, const Settings& /*settings*/) {
  return R"({"version":"simulated"})";
}

std::string show_props(const json::value& /*body*/, const Settings& settings) {
  return fmt::format(
      R"({{"default_generation_settings":{{"n_ctx":{}}},"total_slots":{},"build_info":"simulated"}})",
      settings.context, settings.slots);
}

std::string vllm_tokenize(const json::value& body, const Settings& settings) {
  const bool chat = !member(body, "messages").is_null();
  const auto ids = tokenize(chat ? shown_template(body, settings) : text_field(body, "prompt"));
  return fmt::format(R"({{"tokens":{},"count":{},"max_model_len":{}}})", ids_json(ids, settings),
                     ids.size(), settings.context);
}

std::string llama_tokenize(const json::value& body, const Settings& settings) {
  return "{\"tokens\":" + ids_json(tokenize(text_field(body, "content")), settings) + "}";
}

std::string show_detokenized(const json::value& body, const Settings& settings) {
  return fmt::format(R"({{"{}":{}}})", settings.dialect == Dialect::vllm ? "prompt" : "content",
                     json_string(detokenize(ids_field(body, "tokens", settings))));
}

std::string apply_template(const json::value& body, const Settings& settings) {
  return "{\"prompt\":" + json_string(shown_template(body, settings)) + "}";
}

struct PlainRoute {
  std::string_view line;
  std::optional<Dialect> dialect;  // Nothing for all of them.
  std::string (*answer)(const json::value& body, const Settings& settings);
};

constexpr auto plain_routes = std::to_array<PlainRoute>({
    {"GET /v1/models", std::nullopt, list_models},
    {"GET /version", Dialect::vllm, show_version},
    {"POST /tokenize", Dialect::vllm, vllm_tokenize},
    {"POST /detokenize", Dialect::vllm, show_detokenized},
    {"GET /props", Dialect::llama, show_props},
    {"POST /tokenize", Dialect::llama, llama_tokenize},
    {"POST /detokenize", Dialect::llama, show_detokenized},
    {"POST /apply-template", Dialect::llama, apply_template},
    {"GET /api/version", Dialect::ollama, show_version},
});

std::string answer_at_once(const std::string& line, const HttpRequest& request,
                           const Settings& settings) {
  if (line == "GET /health") return R"({"status":"ok"})";
  for (const PlainRoute& each : plain_routes) {
    if (each.line != line || each.dialect.value_or(settings.dialect) != settings.dialect) continue;
    return each.answer(request.method == "POST" ? read_body(request.body, settings) : json::value(),
                       settings);
  }
  throw Refusal(404, "there is no route " + line);
}

}  // namespace

std::optional<Ticket> route(const HttpRequest& request, const std::shared_ptr<Response>& response,
                            const Settings& settings, Engine& engine, Instant at) {
  const std::string line = request.method + " " + request.path;
  try {
    if (!settings.api_key.empty() && line != "GET /health" &&
        request.authorization != "Bearer " + settings.api_key) {
      throw Refusal(401, "the API key is missing or wrong");
    }
    const bool chat = line == "POST /v1/chat/completions";
    if (chat || line == "POST /v1/completions") {
      return engine.submit(read_job(request.body, chat, settings), response, at);
    }
    response->whole(200, answer_at_once(line, request, settings));
  } catch (const Refusal& refusal) {
    response->whole(refusal.status, error_json(refusal.status, refusal.what()));
  }
  return std::nullopt;
}

}  // namespace shakedown::sim
