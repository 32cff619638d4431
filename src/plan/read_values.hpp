// Kinds of value that several parts of a plan have. Each reader throws UsageError.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "plan/field.hpp"

namespace shakedown {

struct Platform;

// Up to 64 letters, digits and characters of `also`.
bool is_name(std::string_view text, std::string_view also);

std::string read_platform_name(const Field& field, const std::vector<Platform>& platforms);
std::string read_variable_name(const Field& field);
void read_env(const Field& field, std::map<std::string, std::string>& env);

// A path on this machine, with "/" for each "\" of Windows, from `folder` unless it is absolute.
std::string read_path(const Field& field, const std::string& folder = "");

// For a limit that is usually about 1%, where a bare 1 or 0.5 must not pass for 100% or 50%.
double read_small_share(const Field& field);

// In powers of ten, as budgets of tokens are quoted: 300B.
double read_token_count(const Field& field);

}  // namespace shakedown
