#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/keys.hpp"
#include "plan/read_values.hpp"

namespace shakedown {
namespace {

Declared read_declared(const Field& field) {
  if (!field.has_keys()) return {Learned::stated, field.text()};
  if (field.entries().size() > 1)
    field.refuse("this has several keys", "Give a text, {command: ...} or {file: ...}.");
  Declared declared;
  field.read({{"command", [&](const Field& f) { declared = {Learned::command, f.text()}; }},
              {"file", [&](const Field& f) { declared = {Learned::file, read_path(f)}; }}});
  return declared;
}

void read_versions(const Field& field, Background& background) {
  for (const Field& entry : field.entries()) {
    if (trim(entry.key()).empty())
      entry.refuse("this version has no name", "Write it like `driver: 570.86`.");
    background.versions[entry.key()] = read_declared(entry);
  }
}

void read_evidence_paths(const Field& field, Background& background) {
  background.evidence.clear();
  for (const Field& item : field.list()) background.evidence.push_back(read_path(item));
}

void read_patches(const Field& field, Background& background) {
  background.patches.clear();
  for (const Field& item : field.list()) background.patches.push_back(read_declared(item));
}

}  // namespace

Field::Key checklist_key(Checklist& checklist) {
  return {"checklist", [&checklist](const Field& field) {
            Keys keys;
            for (const Topic& topic : checklist_topics) {
              keys.push_back({std::string(topic.key),
                              [&checklist](const Field& f) { checklist[f.key()] = f.text(); }});
            }
            field.read(keys);
          }};
}

Field::Key regression_key(Requirements& needs) {
  return {"regression", [&needs](const Field& f) {
            needs.regression = f.share();
            // Two runs of one server differ by about 1%, so a smaller limit could never pass.
            if (f.share() < 0.02 || f.share() > 0.9)
              f.refuse("no run can decide this", "Give 2% to 90%.");
          }};
}

Keys background_keys(Background& background) {
  return {{"evidence", [&](const Field& f) { read_evidence_paths(f, background); }},
          {"versions", [&](const Field& f) { read_versions(f, background); }},
          {"patches", [&](const Field& f) { read_patches(f, background); }},
          {"started_with", [&](const Field& f) { background.started_with = read_declared(f); }},
          checklist_key(background.checklist)};
}

void check_background(const Field& field, const Platform& platform) {
  if (platform.background.started_with && !platform.launch.empty())
    field.refuse("it has both `launch` and `started_with`", "Keep `launch`, which is recorded.");
  if (is_imported(platform) && !platform.deployment.apply.empty())
    field.refuse("it has `apply` but no `url`", "Add the `url` that it will serve.");
}

}  // namespace shakedown
