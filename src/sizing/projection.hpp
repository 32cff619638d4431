// Physical models of serving and of training, calibrated on measured points of one kind of device.
// docs/sizing.md lists their terms.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sizing/serving.hpp"
#include "sizing/term_fit.hpp"
#include "sizing/train_step.hpp"

namespace shakedown {

// The device with a starting value for each speed that the catalog lacks. A fit scales those to the
// measurements, so they set only the terms' first proportions.
struct FittedDevice {
  DeviceSpec spec;
  std::vector<std::string> assumed;  // The keys of those that matter to the rig.
};

FittedDevice with_assumed_speeds(const ModelRig& rig);
// With wider priors if they rest on assumed speeds.
TermModel loosened(TermModel model, const FittedDevice& device);

struct ServingPoint {
  ServingCase load;
  std::optional<double> ttft_s;
  std::optional<double> tpot_s;
};

struct ServingProjection {
  std::optional<Interval> ttft_s;  // Absent if none was measured.
  Interval tpot_s;
  double output_tokens_per_s = 0;
  double running = 0;  // The rest of the concurrency waits.
  double communication_share = 0;
  Bottleneck binds = Bottleneck::memory_bandwidth;
};

// What the rows don't say about the engine, and the fit chooses.
struct EngineHabits {
  bool small_cache = false;           // It keeps the KV cache at 8 bits for a quantized model.
  std::optional<double> batch_limit;  // It runs no more requests at once.
};

struct ServingCalibration {
  EngineHabits habits;
  TermFit tpot;
  std::optional<TermFit> ttft;
  LeftOut tpot_left_out;
  LeftOut ttft_left_out;
};

// At least one point has a time per token.
ServingCalibration calibrate(std::span<const ServingPoint> points);
ServingProjection project(const ServingCalibration& calibration, const ServingCase& load);
// With the cache's precision that the calibration takes for it.
ServingCase as_calibrated(ServingCase load, const EngineHabits& habits);

struct TrainPoint {
  TrainCase step;
  double step_s = 0;
};

struct TrainProjection {
  Interval step_s;
  double communication_share = 0;  // What compute doesn't hide.
  double bubble_share = 0;
};

struct TrainCalibration {
  TermFit step;
  LeftOut left_out;
};

TrainCalibration calibrate(std::span<const TrainPoint> points);
TrainProjection project(const TrainCalibration& calibration, const TrainCase& step);

}  // namespace shakedown
