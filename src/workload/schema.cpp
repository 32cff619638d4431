#include "workload/schema.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <valijson/adapters/boost_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "base/error.hpp"
#include "base/json.hpp"

namespace shakedown {
namespace {

using Adapter = valijson::adapters::BoostJsonAdapter;

// Keywords from after draft 7. valijson skips them, and would pass answers that break them.
constexpr auto newer_keywords = std::to_array<std::string_view>(
    {"prefixItems", "unevaluatedItems", "unevaluatedProperties", "dependentRequired",
     "dependentSchemas", "minContains", "maxContains", "$dynamicRef", "$recursiveRef"});

// valijson recurses without end on a reference to another file, or on a ring of references.
void check_reference(const json::value* schema, const json::value& root) {
  for (int steps = 0; schema != nullptr && member(*schema, "$ref").is_string(); ++steps) {
    const std::string_view target = text_of(member(*schema, "$ref"));
    if (!target.starts_with('#') || steps > 100) {
      throw std::invalid_argument(fmt::format("the reference {} can't be followed", target));
    }
    json::error_code ignored;
    schema = root.find_pointer(target.substr(1), ignored);
  }
}

void check_pattern(std::string_view pattern) {
  try {
    std::ignore = std::regex(pattern.begin(), pattern.end());
  } catch (const std::regex_error&) {
    throw std::invalid_argument(fmt::format("the pattern {} can't be read", pattern));
  }
}

void check_keywords(const json::value& schema, const json::value& root) {
  for (const json::value& item : items(schema)) check_keywords(item, root);
  if (!schema.is_object()) return;
  check_reference(&schema, root);
  for (const auto& [key, value] : schema.get_object()) {
    if (std::ranges::count(newer_keywords, std::string_view(key)) > 0) {
      throw std::invalid_argument(fmt::format("`{}` is newer than draft 7", std::string(key)));
    }
    if (key == "pattern") check_pattern(text_of(value));
    if (key == "properties" && value.is_object()) {
      for (const auto& property : value.get_object()) check_keywords(property.value(), root);
    } else if (key != "enum" && key != "const" && key != "default" && key != "examples") {
      check_keywords(value, root);
    }
  }
}

void compile(std::string_view text, valijson::Schema& schema) {
  const json::value source = parse_object(text);
  valijson::SchemaParser().populateSchema(Adapter(source), schema);
}

}  // namespace

void check_schema(std::string_view schema, const std::string& where) {
  try {
    const json::value root = parse_object(schema);
    check_keywords(root, root);
    valijson::Schema compiled;
    compile(schema, compiled);
  } catch (const std::exception& error) {
    throw UsageError(where, fmt::format("the schema can't be checked: {}", error.what()),
                     "Write it in JSON Schema draft 7, with references inside the schema only.");
  }
}

bool fits_schema(std::string_view text, std::string_view schema) {
  const auto value = parse_json(text);
  if (!value) return false;
  valijson::Schema compiled;
  compile(schema, compiled);
  try {
    return valijson::Validator().validate(compiled, Adapter(*value), nullptr);
  } catch (const std::regex_error&) {
    return false;  // A pattern that std::regex can't read: nothing is shown to fit it.
  }
}

}  // namespace shakedown
