#include "workload/builtin_traffic.hpp"

#include "base/json.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "workload/builtin.hpp"

namespace shakedown {

namespace {

// clang-format off
enum class RequestKind {
  prose, warm, long_prompt, nucleus, conversation, other_script, code, chat_defaults, repetition,
  stop, long_conversation, frequency,
  schema, schema_whole, schema_sampled, json_mode, call, call_whole, long_call, tool_result,
  forced_call, parallel_calls, count
};
// clang-format on
static_assert(static_cast<int>(RequestKind::count) == builtin_kinds);

constexpr std::array other_scripts{
    "请用中文介绍一下大海，并说明人们为什么喜欢它。", "Расскажи по-русски, как пекут хлеб.",
    "日本語で、春の朝について書いてください。",       "اكتب بالعربية عن الصحراء في الليل.",
    "한국어로 기차 여행에 대해 써 주세요.",           "हिंदी में बारिश के मौसम के बारे में लिखिए।"};
constexpr std::array programs{"a Python function that merges two sorted lists",
                              "a SQL query for each customer's last order",
                              "a C function that reverses a string in place",
                              "a shell script that counts the files in each folder",
                              "a JSON object that describes a bicycle"};
constexpr std::array cities{"Paris", "Lagos", "Osaka", "Lima", "Oslo", "Dhaka", "Perth"};

// Each takes a feature that grammar compilers have got wrong. All stay within OpenAI's strict
// subset.
constexpr std::array hard_properties{
    R"({"mood": {"type": "string", "enum": ["calm", "calm seas", "très calme", "穏やか"]}, "note": {"type": "string"}})",
    R"({"from": {"$ref": "#/$defs/place"}, "to": {"$ref": "#/$defs/place"}})",
    R"({"size": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "label": {"type": ["string", "null"]}})",
    R"({"stops": {"type": "array", "minItems": 2, "maxItems": 3, "items": {"$ref": "#/$defs/place"}}})",
    R"({"grid": {"type": "array", "maxItems": 2, "items": {"type": "array", "maxItems": 3, "items": {"type": "boolean"}}}})",
    R"({"stars": {"type": "integer", "minimum": 1, "maximum": 5}, "why": {"type": "string"}})",
    R"({"a b": {"type": "boolean"}, "größe": {"type": "string", "enum": ["small", "large"]}, "type": {"type": "string"}})"};

json::object object_schema(json::object properties) {
  json::array names;
  for (const auto& property : properties) names.emplace_back(property.key());
  return {{"type", "object"},
          {"properties", std::move(properties)},
          {"required", std::move(names)},
          {"additionalProperties", false}};
}

json::object hard_schema(int variant) {
  const std::string_view properties = hard_properties.at(variant % hard_properties.size());
  json::object schema = object_schema(parse_object(properties));
  if (contains(properties, "$ref"))
    schema["$defs"] = json::object{
        {"place", object_schema(parse_object(
                      R"({"city": {"type": "string"}, "coastal": {"type": "boolean"}})"))}};
  return schema;
}

json::object function_tool(std::string_view name, std::string_view description,
                           std::initializer_list<const char*> texts) {
  json::object properties;
  for (const char* text : texts) properties[text] = json::object{{"type", "string"}};
  json::object parameters = object_schema(std::move(properties));
  // LiteLLM drops this keyword, and the model would then get another prompt than the reference.
  parameters.erase("additionalProperties");
  return {{"type", "function"},
          {"function", json::object{{"name", name},
                                    {"description", description},
                                    {"parameters", std::move(parameters)}}}};
}

Prompt with_options(Prompt prompt, const json::object& options) {
  prompt.options = json::serialize(options);
  prompt.has_tools = options.contains("tools");
  if (prompt.has_tools) prompt.text.clear();
  return prompt;
}

Prompt continued(Prompt prompt, std::initializer_list<json::object> more) {
  json::array messages = items(parse_json(prompt.messages).value_or(nullptr));
  for (const json::object& message : more) messages.push_back(message);
  prompt.messages = json::serialize(messages);
  prompt.text.clear();
  return prompt;
}

Prompt follow_up(Prompt prompt, const Prompt& next) {
  return continued(
      std::move(prompt),
      {{{"role", "assistant"}, {"content", "Gladly. Is there more that you want to know first?"}},
       {{"role", "user"}, {"content", next.text}}});
}

Prompt tool_prompt(RequestKind kind, int variant) {
  const std::string_view city = cities.at(variant % cities.size());
  json::object options{
      {"tools", json::array{function_tool("get_weather", "The weather in a city", {"city"}),
                            function_tool("get_time", "The time in a city", {"city"})}}};
  std::string question = fmt::format("what is the weather in {}?", city);
  if (kind == RequestKind::forced_call) options["tool_choice"] = "required";
  if (kind == RequestKind::parallel_calls) {
    options["parallel_tool_calls"] = true;
    question = fmt::format("what is the weather in {} and Quito?", city);
  }
  if (kind == RequestKind::long_call) {
    options["tools"] = json::array{
        json::value(function_tool("save_note", "Saves a note", {"city", "title", "text", "code"}))};
    question = fmt::format(
        "save a note on {}, with this text: \"{}.\" and this code: if (a < b) {{ s = \"x\\n\"; }}",
        city, trim(filler(21, variant)));
  }
  Prompt prompt = with_options(plain_prompt(question), options);
  if (kind != RequestKind::tool_result) return prompt;
  // Some templates take only ids of nine letters and digits.
  const json::object call{
      {"id", "call00001"},
      {"type", "function"},
      {"function", json::object{{"name", "get_weather"},
                                {"arguments", fmt::format(R"({{"city": "{}"}})", city)}}}};
  return continued(
      std::move(prompt),
      {{{"role", "assistant"}, {"content", ""}, {"tool_calls", json::array{json::value(call)}}},
       {{"role", "tool"},
        {"tool_call_id", "call00001"},
        {"content", fmt::format(R"({{"sky": "clear", "celsius": {}}})", variant % 35)}}});
}

Prompt format_prompt(RequestKind kind, int variant) {
  const Prompt prompt = plain_prompt(fmt::format("Describe a trip to {} as one short JSON object.",
                                                 cities.at((variant / 3) % cities.size())));
  json::object options{{"response_format", json::object{{"type", "json_object"}}}};
  if (kind == RequestKind::schema_sampled) options["temperature"] = 0.7;
  if (kind != RequestKind::json_mode) {
    options["response_format"] = json::object{
        {"type", "json_schema"},
        {"json_schema", json::object{{"name", "trip"},
                                     {"strict", true},
                                     {"schema", hard_schema(variant + static_cast<int>(kind))}}}};
  }
  return with_options(prompt, options);
}

Prompt text_prompt(RequestKind kind, int index, int long_words) {
  const int variant = index / builtin_kinds;
  Prompt prose = builtin_prompt(static_cast<int>(mix(0, index) % builtin_prompt_count));
  switch (kind) {
    case RequestKind::warm:
      return with_options(prose, {{"temperature", 0.7}});
    case RequestKind::nucleus:
      return with_options(prose, {{"temperature", 1}, {"top_p", 0.5}});
    case RequestKind::chat_defaults:
      return with_options(prose, {{"temperature", 0.7}, {"top_p", 0.9}});
    case RequestKind::repetition:
      return with_options(prose, {{"temperature", 0}, {"repetition_penalty", 1.3}});
    case RequestKind::frequency:
      return with_options(prose, {{"temperature", 0}, {"frequency_penalty", 1.5}});
    case RequestKind::stop:
      return with_options(prose, {{"stop", json::array{"\n\n", ", and"}}});
    case RequestKind::long_prompt:
      return long_prompt(long_words - (variant % 7 * long_words / 20), index);
    case RequestKind::conversation:
      return follow_up(story_prompt(variant), prose);
    // Four of these share their first turn, for the prefix cache.
    case RequestKind::long_conversation:
      return follow_up(long_prompt(long_words / 2, variant / 4), prose);
    case RequestKind::other_script:
      return plain_prompt(other_scripts.at(variant % other_scripts.size()));
    case RequestKind::code:
      return plain_prompt(fmt::format("Write {}.", programs.at(variant % programs.size())));
    default:
      return prose;
  }
}

RequestKind kind_at(int index) { return static_cast<RequestKind>(index % builtin_kinds); }

}  // namespace

BuiltinRequest builtin_request(int index, int long_words) {
  const RequestKind kind = kind_at(index);
  if (kind < RequestKind::schema) return {text_prompt(kind, index, long_words)};
  const int variant = index / builtin_kinds;
  const bool whole = kind == RequestKind::schema_whole || kind == RequestKind::call_whole ||
                     kind == RequestKind::forced_call ||
                     (kind == RequestKind::tool_result && variant % 2 == 1);
  return {kind < RequestKind::call ? format_prompt(kind, variant) : tool_prompt(kind, variant),
          !whole};
}

std::optional<ApiFeature> builtin_feature(int index) {
  switch (kind_at(index)) {
    case RequestKind::schema:
    case RequestKind::schema_whole:
    case RequestKind::schema_sampled:
      return ApiFeature::json_schema;
    case RequestKind::json_mode:
      return ApiFeature::json_mode;
    case RequestKind::call:
    case RequestKind::long_call:
      return ApiFeature::tools_streamed;
    case RequestKind::call_whole:
    case RequestKind::tool_result:
      return ApiFeature::tools;
    case RequestKind::forced_call:
      return ApiFeature::tools_forced;
    case RequestKind::parallel_calls:
      return ApiFeature::tools_parallel;
    case RequestKind::stop:
      return ApiFeature::stop;
    default:
      return std::nullopt;
  }
}

}  // namespace shakedown
