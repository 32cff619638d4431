// The capability stage finds out which API features a server really has: streaming, logprobs, tool
// calls, structured output, prefix caching and so on. Servers often accept a field and ignore it,
// so a feature works only if its effect was seen, often against a control request without it. Where
// the model is too weak to show the effect, the feature is untestable, which is not a failure.
// probes/ holds one probe for each feature, and the table in probes.cpp gives their order. Those
// that can crash a server come last, and are skipped on a shared one. run/ runs the probes and
// records any crash. checks.cpp fails a platform for a crash, and a candidate for a required
// feature that does not work. section.cpp renders the table of features by platform.
#pragma once

#include "render/html.hpp"
#include "stages/catalog.hpp"
#include "verdict/result.hpp"

namespace shakedown::capability {

Feature feature();

void run_capability(Journal& journal, Server& server);
// The smoke test's share of the stage: the required features whose probes are not risky.
void try_cheap_requirements(Journal& journal, Server& server);
bool lacks_cheap_requirement(const Evidence& evidence, const Platform& platform);
Forecast forecast_capability(const Pilot& pilot, const Platform& platform);
Judgment judge_capability(const Evidence& evidence, const Platform& platform);

Html capability_section(const Evidence& evidence, const Result& result);
void add_json(const Evidence& evidence, const PlatformResult& platform,
              boost::json::object& fields);
std::string reason(const Plan& plan, const PlatformResult& platform);

}  // namespace shakedown::capability
