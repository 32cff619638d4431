#include "store/shareable.hpp"

#include "agent/records.hpp"
#include "agent/settings.hpp"
#include "base/json.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "cost/settings.hpp"
#include "imports/records.hpp"
#include "sizing/accelerator.hpp"
#include "stages/catalog.hpp"
#include "stages/correctness/records.hpp"
#include "stages/fabric/records.hpp"
#include "stages/layers/settings.hpp"
#include "stages/operations/records.hpp"
#include "stages/operators/settings.hpp"
#include "stages/storage/records.hpp"
#include "stages/toggles/records.hpp"
#include "stages/training/records.hpp"
#include "telemetry/measure/signatures.hpp"

namespace shakedown {

// Not stored as such, but it holds what is. The features' records are in its slots.
BOOST_DESCRIBE_STRUCT(PlatformEvidence, (),
                      (profile, methods, outage, answers, steps, row_controls, finished, repairs,
                       provenance, earlier, kept, rounds, fingerprints, interruptions, halt, scorer,
                       used))

namespace {

using MemberId = Withholder::MemberId;

template <class Struct, class Member>
MemberId id_of(Member Struct::* pointer) {
  static const Struct blank{};
  return Withholder::id_of(blank, blank.*pointer);
}

MemberId id_of(const MemberId& id) { return id; }

template <class Owner, class Value>
MemberId whole_slot() {
  return {typeid(Owner), typeid(Value)};
}

// The members that may be shared, each with all that it contains.
std::set<MemberId> shareable_members() {
  const auto list = [](auto... members) { return std::set<MemberId>{id_of(members)...}; };
  // clang-format off
  return list(
      // Names, and what the run was.
      &RunHeader::program_version, &RunHeader::workload, &Plan::name, &Plan::reference,
      &Plan::baseline, &Plan::reference_run, &Plan::reference_platform, &Plan::requirements,
      &Plan::left_out, whole_slot<Plan, operators::Settings>(), whole_slot<Plan,
      storage::Settings>(), &Plan::model_config, &Plan::model_config_file, whole_slot<Plan,
      layers::Settings>(), &WorkloadSettings::file, &TenantSettings::name, &EarlierRun::name,
      &EarlierRun::platform, &EarlierRun::others,
      // What a platform was made of, and how it was started and reached.
      &Platform::name, &Platform::where, &Platform::url, &Platform::model, &Platform::precision,
      &Platform::api_key_env, &Platform::launch, &Platform::toggle_args, whole_slot<Platform,
      std::optional<sizing::AcceleratorEntry>>(), &Platform::family, whole_slot<Platform,
      agent::Settings>(), whole_slot<Platform, storage::PlatformSettings>(), whole_slot<Platform,
      layers::Settings>(), &Platform::same_server_as, &Platform::hosted, &Deployment::exec,
      &Deployment::apply, &Deployment::restore, &Deployment::health, &Background::evidence,
      &toggles::Toggle::name, &toggles::ToggleValue::name, &toggles::ToggleValue::args,
      &OwnDrill::name, &telemetry::Source::name, &telemetry::Source::devices,
      &telemetry::Signature::name, &telemetry::Signature::pattern, &Scorer::url,
      &PlatformEvidence::profile, &toggles::Launch::profile,
      // The result has no prices unless they are asked for.
      whole_slot<Plan, cost::Economics>(), whole_slot<Platform, cost::Engineering>(),
      // shakedown's own words, and the names in measurements.
      &operations::Drill::name, &operations::Drill::skipped, &operations::EdgeCase::what,
      &Repair::name, &Interruption::unit, &ClientHealth::host, &telemetry::SampleBlock::source,
      &telemetry::SampleBlock::formats, &telemetry::SampleBlock::subjects,
      &telemetry::LogEvent::source, &imports::ImportedRun::file, &imports::ImportedRun::digest,
      &imports::ImportedRun::kind, &imports::ImportedRun::tool, &imports::ImportedRun::date,
      &imports::ImportedRun::model, &imports::ImportedRun::precision, &imports::ImportedRun::engine,
      &imports::ImportedRun::flaw, &imports::ImportedRun::cautions, &storage::StorageRun::settings,
      &storage::StorageRun::launch, &storage::StorageRun::ranks, &storage::StorageRun::file,
      &training::TrainingLog::file, &training::TrainingLog::kind, &training::TrainingLog::model,
      &training::TrainingLog::outcome, &training::TrainingLog::cautions,
      whole_slot<PlatformEvidence, std::vector<fabric::CollectiveLog>>(), &agent::AgentRun::key,
      &agent::AgentRun::program, &agent::AgentRun::request,
      // The verdict needs these, and they are quoted only through quoted_text.
      &Answer::asked, &Answer::reply, &correctness::PrefixProbe::prefixes,
      &Score::positions, &agent::AgentRun::lines);
  // clang-format on
}

// The start of a stored sentence, if it is one of shakedown's own phrases, which are safe to keep.
std::string known_opening(const std::string& text) {
  static const RE2 openings(
      R"((HTTP \d{3}|no connection|no first token in time|the stream stalled|)"
      R"(it failed to start|it stopped generating|it generated nothing|it started anew|)"
      R"(it no longer generated afterwards|it was down|it did not serve|it hung|)"
      R"(holds another request's code word|is empty|loops|is garbage|is cut short)\b)");
  re2::StringPiece rest(text);
  std::string opening;
  RE2::Consume(&rest, openings, &opening);
  return opening;
}

bool is_known_setting(std::string_view name, const json::value& value) {
  constexpr std::string_view known =
      " temperature top_p top_k min_p repetition_penalty frequency_penalty presence_penalty"
      " min_tokens ignore_eos skip_special_tokens cache_prompt parallel_tool_calls reasoning_effort"
      " enable_thinking thinking ";
  if (!contains(known, fmt::format(" {} ", name))) return false;
  return value.is_number() || value.is_bool() ||
         (value.is_string() &&
          contains(" none minimal low medium high ", fmt::format(" {} ", text_of(value))));
}

}  // namespace

bool Withholder::is_listed(const MemberId& id) {
  static const std::set<MemberId> listed = shareable_members();
  return listed.contains(id);
}

void Withholder::visit(std::string& text) {
  if (text.empty()) return;
  const std::string opening = known_opening(text);
  if (opening == text) return;
  std::vector<std::string> known = collect(split(text, '\n'), stand_in_);
  std::erase(known, "");
  text = (opening.empty() ? "" : opening + ": ") +
         (known.empty() ? std::string(left_out_mark) : join(known, "\n"));
}

void Withholder::visit(Trait& trait) {
  if (trait.failed) return visit(trait.value);
  if (trait.facet == TraitKind::environment) trait.value = numbered(trait.value);
}

void Withholder::visit_slots(std::type_index owner, Slots& slots) {
  for (const SettingsSlot* slot : slots_of(owner)) slot->withhold(slots, *this);
  if (owner != typeid(PlatformEvidence)) return;
  for (const Feature* each : features()) {
    for (const RecordKind& kind : each->records) kind.withhold(slots, *this);
  }
}

bool Withholder::reduce(const MemberId& id, std::string& text) {
  static const MemberId body = shakedown::id_of(&Platform::extra_body);
  if (id == body) text = shareable_body(text);
  return id == body;
}

bool Withholder::reduce(const MemberId& id, NamedTexts& settings) {
  if (id != shakedown::id_of(&Platform::env) && id != shakedown::id_of(&toggles::ToggleValue::env))
    return false;
  for (auto& [name, value] : settings) value = numbered(value);
  return true;
}

// Equal settings get equal stand-ins, so that a change still shows.
std::string Withholder::numbered(const std::string& value) {
  if (shareable_setting(value) == value) return value;
  return fmt::format("[left out {}]", numbers_.emplace(value, numbers_.size() + 1).first->second);
}

Evidence shareable(Evidence evidence) {
  const telemetry::SignatureMatcher matcher(evidence.plan().get<telemetry::Settings>().signatures);
  Withholder withholder([&](const std::string& line) {
    const auto hit = matcher.match(line);
    return hit ? telemetry::placeholder_for(*hit) : "";
  });
  withholder.visit(evidence.run);
  for (auto& entry : evidence.platforms) {
    // A member that the description above lacks is dropped.
    PlatformEvidence listed;
    for_each_member<PlatformEvidence>([&](const char* /*name*/, auto access) {
      access(listed) = std::move(access(entry.second));
    });
    listed.take_slots(entry.second);
    withholder.visit(listed);
    entry.second = std::move(listed);
  }
  return evidence;
}

std::string shareable_setting(const std::string& value) {
  const bool is_plain = RE2::FullMatch(value, R"(\d{0,3}|(?i:true|false|on|off)|\[redacted\])");
  return is_plain ? value : std::string(left_out_mark);
}

std::string shareable_body(const std::string& extra_body) {
  json::object body = parse_object(extra_body);
  for (auto& field : body) {
    const json::object* inner = field.value().if_object();
    const bool is_known =
        inner != nullptr && field.key() == "chat_template_kwargs"
            ? std::ranges::all_of(
                  *inner,
                  [](const auto& each) { return is_known_setting(each.key(), each.value()); })
            : is_known_setting(field.key(), field.value());
    if (!is_known) field.value() = left_out_mark;
  }
  if (body.empty()) return "";
  return body == parse_object(extra_body) ? extra_body : json::serialize(body);
}

}  // namespace shakedown
