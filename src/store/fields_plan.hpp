// These names are the file format.
#pragma once

#include <boost/describe/class.hpp>

#include "evidence/evidence.hpp"

namespace shakedown {

// clang-format off
BOOST_DESCRIBE_STRUCT(Tolerance, (), (name, drift, prompts, written))
BOOST_DESCRIBE_STRUCT(LatencyLimit, (), (latency, percentile, limit))
BOOST_DESCRIBE_STRUCT(Requirements, (), (correctness, latencies, errors, context, features,
    recovery, operations, operators, monitoring, storage, regression, training, fabric, layers))
BOOST_DESCRIBE_STRUCT(WorkloadSettings, (), (file, max_tokens, demand, api, concurrency, traffic,
    load))
BOOST_DESCRIBE_STRUCT(Timeouts, (), (connect, first_token, gap, total, launch, outage))
BOOST_DESCRIBE_STRUCT(Budget, (), (time, tokens, spend))
BOOST_DESCRIBE_STRUCT(AcceleratorEntry, (), (name, like, source, where, figures))
BOOST_DESCRIBE_STRUCT(NetworkSettings, (), (proxy, client_cert, client_key))
BOOST_DESCRIBE_STRUCT(Platform, (), (name, where, accelerator, url, model, precision, api_key_env,
    headers, extra_body, ca_file, network, launch, env, toggle_args, dedicated, scoring, devices,
    cost, engineering, family, deployment, sources, background, toggles, training, agent, storage,
    layers, tenant_keys, same_server_as, hosted, rate_cap))
BOOST_DESCRIBE_STRUCT(Plan, (), (name, folder, seed, quick, stages, workload, requirements,
    operators, economics, timeouts, reference, reference_run, baseline, platforms, unused_keys,
    operations, monitoring, storage, reference_platform, checklist, toggle_search, training,
    model_config, model_config_file, fabric, layers, budget, left_out))
BOOST_DESCRIBE_STRUCT(RunHeader, (), (program_version, began, plan, workload))
// clang-format on

}  // namespace shakedown
