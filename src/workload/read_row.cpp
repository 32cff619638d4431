#include "workload/read_row.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "workload/expectation.hpp"
#include "workload/schema.hpp"

namespace shakedown {
namespace {

constexpr const char* row_example =
    R"(Write a row like {"prompt": "..."} or {"messages": [{"role": "user", "content": "..."}]}.)";

// The first of these keys that the row has, in any letter case.
const json::value& column(const json::value& row, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (const auto& [key, value] : row.get_object()) {
      if (!value.is_null() && lowercase(trim(key)) == name) return value;
    }
  }
  static const json::value null;
  return null;
}

json::array one_or_many(const json::value& value) {
  json::array all = items(value);
  if (!value.is_array() && !value.is_null()) all.push_back(value);
  return all;
}

void check_messages(const json::value& messages, const std::string& where, Prompt& prompt) {
  if (items(messages).empty())
    throw UsageError(where, "`messages` is not a list of messages", row_example);
  for (const json::value& message : items(messages)) {
    const json::value& content = member(message, "content");
    const bool says_something =
        content.is_string() || content.is_array() || member(message, "tool_calls").is_array();
    if (text_of(member(message, "role")).empty() || !says_something) {
      throw UsageError(where, "a message lacks its `role` or `content`", row_example);
    }
    for (const json::value& part : items(content)) {
      prompt.has_images |= text_of(member(part, "type")) == "image_url";
    }
  }
}

// A chat log ends with what the assistant said, which is what the servers are to produce.
json::array up_to_last_question(json::array messages) {
  while (!messages.empty() && text_of(member(messages.back(), "role")) == "assistant") {
    messages.pop_back();
  }
  return messages;
}

std::string question_of(const json::value& row, const std::string& where) {
  const json::value& asked =
      column(row, {"prompt", "instruction", "question", "input", "text", "content"});
  if (trim(text_of(asked)).empty()) {
    throw UsageError(where,
                     asked.is_null() ? "the row has no `prompt` or `messages`"
                                     : "the prompt is empty, or is not text",
                     row_example);
  }
  std::string text(text_of(asked));
  const json::value& input = column(row, {"input"});
  if (&input != &asked && !text_of(input).empty()) text.append("\n\n").append(text_of(input));
  char letter = 'A';
  for (const json::value& choice : items(column(row, {"choices", "options"}))) {
    text +=
        fmt::format("\n{}. {}", letter++,
                    choice.is_string() ? std::string(text_of(choice)) : json::serialize(choice));
  }
  return letter == 'A' ? text : text + "\nAnswer with the letter only.";
}

json::array image_parts(const json::value& row, const std::string& where,
                        const ReadFile& read_file) {
  json::array parts;
  for (const json::value& image : one_or_many(column(row, {"image", "images"}))) {
    std::string url(text_of(image));
    if (!url.starts_with("data:") && !contains(url, "://")) url = image_url(read_file(url, where));
    parts.push_back(json::object{{"type", "image_url"}, {"image_url", json::object{{"url", url}}}});
  }
  return parts;
}

Prompt read_input(const json::value& row, const std::string& where, const ReadFile& read_file) {
  Prompt prompt;
  json::value messages = column(row, {"messages"});
  if (messages.is_null()) {
    const std::string question = question_of(row, where);
    const std::string_view system = text_of(column(row, {"system", "system_prompt"}));
    json::array parts = image_parts(row, where, read_file);
    json::object user{{"role", "user"}, {"content", question}};
    if (parts.empty()) {
      prompt.text = system.empty() ? question : fmt::format("{}\n\n{}", system, question);
    } else {
      parts.push_back(json::object{{"type", "text"}, {"text", question}});
      user["content"] = parts;
    }
    json::array& list = messages.emplace_array();
    if (!system.empty()) list.push_back(json::object{{"role", "system"}, {"content", system}});
    list.push_back(user);
  }
  messages = up_to_last_question(items(messages));
  check_messages(messages, where, prompt);
  prompt.messages = json::serialize(messages);
  return prompt;
}

void read_options(const json::value& row, const std::string& where, Prompt& prompt) {
  json::object options;
  for (const char* key : {"tools", "tool_choice", "parallel_tool_calls", "response_format", "stop",
                          "chat_template_kwargs", "reasoning_effort"}) {
    if (!column(row, {key}).is_null()) options[key] = column(row, {key});
  }
  prompt.has_tools = options.contains("tools");
  if (prompt.has_tools) prompt.text.clear();
  if (!options.empty()) prompt.options = json::serialize(options);

  const json::value& format = column(row, {"response_format"});
  const json::value& own = column(row, {"schema"});
  const json::value& schema =
      own.is_object() ? own : member(member(format, "json_schema"), "schema");
  if (text_of(member(format, "type")) == "json_object") prompt.schema = R"({"type":"object"})";
  if (schema.is_object()) {
    prompt.schema = json::serialize(schema);
    check_schema(prompt.schema, where);
  }

  const json::value& length = column(row, {"max_tokens", "max_completion_tokens", "output_tokens"});
  prompt.max_tokens = count_of(length);
  if (!length.is_null() && prompt.max_tokens.value_or(0) < 1) {
    throw UsageError(where, "`max_tokens` is not a whole number above zero", "Write it like 256.");
  }
}

// The letter of the choice that `answer` names, by its letter or by its text.
json::value lettered(const json::value& answer, const json::array& choices) {
  const auto letter = [](std::size_t index) {
    return std::string(1, static_cast<char>('A' + index));
  };
  const std::string_view given = text_of(answer);
  std::optional<std::size_t> named;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (given == letter(i)) return answer;
    if (choices[i] == answer || (!named && given == lowercase(letter(i)))) named = i;
  }
  return named ? json::value(letter(*named)) : answer;
}

void read_expected(const json::value& row, const std::string& where, Prompt& prompt) {
  const json::array& choices = items(column(row, {"choices", "options"}));
  const json::value expected = lettered(column(row, {"expected", "answer"}), choices);
  if (!choices.empty() && column(row, {"expected", "answer"}).is_number()) {
    throw UsageError(where, "the answer is a number, which may count the choices from 0 or from 1",
                     "Give its letter, like \"B\".");
  }
  if (!expected.is_null()) prompt.expected = read_expectation(json::serialize(expected), where);
}

}  // namespace

Prompt read_row(std::string_view row, const std::string& where, const ReadFile& read_file) {
  std::string error;
  const auto parsed = parse_json(row, &error);
  if (!parsed) throw UsageError(where, "not JSON: " + error, row_example);
  if (!trim(text_of(*parsed)).empty()) return plain_prompt(text_of(*parsed));
  if (!parsed->is_object()) throw UsageError(where, "the row is not a JSON object", row_example);
  // A row of an OpenAI batch file keeps its request under `body`.
  const json::value& body = member(*parsed, "body").is_object() ? member(*parsed, "body") : *parsed;
  Prompt prompt = read_input(body, where, read_file);
  read_options(body, where, prompt);
  read_expected(*parsed, where, prompt);
  return prompt;
}

}  // namespace shakedown
