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

void refuse_newer_keywords(const json::value& schema, const std::string& where) {
  for (const json::value& item : items(schema)) refuse_newer_keywords(item, where);
  if (!schema.is_object()) return;
  for (const auto& [key, value] : schema.get_object()) {
    if (std::ranges::count(newer_keywords, std::string_view(key)) > 0) {
      throw UsageError(
          where, fmt::format("the schema uses `{}`, which can't be checked", std::string(key)),
          "Write the schema in JSON Schema draft 7.");
    }
    if (key == "properties" && value.is_object()) {
      for (const auto& property : value.get_object())
        refuse_newer_keywords(property.value(), where);
    } else if (key != "enum" && key != "const" && key != "default" && key != "examples") {
      refuse_newer_keywords(value, where);
    }
  }
}

void compile(std::string_view text, valijson::Schema& schema) {
  const json::value source = parse_object(text);
  valijson::SchemaParser().populateSchema(Adapter(source), schema);
}

}  // namespace

void check_schema(std::string_view schema, const std::string& where) {
  refuse_newer_keywords(parse_object(schema), where);
  try {
    valijson::Schema compiled;
    compile(schema, compiled);
  } catch (const std::exception& error) {
    throw UsageError(where, fmt::format("the schema is not valid: {}", error.what()),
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
