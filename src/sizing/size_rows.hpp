// The CSV files of `size --calibrate` and `--predict`.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sizing/projection.hpp"

namespace shakedown {

// Of `serving` and `train`, the one that its table is about is set.
struct SizeRow {
  std::string where;
  std::string model_name;
  std::string engine;              // Rows of different engines don't calibrate each other.
  std::vector<std::string> cells;  // As they were written.
  ServingPoint serving;
  TrainPoint train;

  [[nodiscard]] const ModelRig& rig() const {
    return serving.load.rig.model != nullptr ? serving.load.rig : train.step.rig;
  }
};

struct SizeTable {
  bool is_training = false;
  std::vector<std::string> columns;  // As they were written.
  std::vector<SizeRow> rows;
};

// What a row's names stand for. Each throws UsageError, naming `where`.
struct SizeNames {
  std::function<const ModelShape*(const std::string& name, const std::string& where)> model;
  std::function<const DeviceSpec*(const std::string& name, const std::string& where)> device;
};

// Unless `measured`, the columns of results are not read. Throws UsageError.
SizeTable read_size_table(std::string_view text, const std::string& file, bool measured,
                          const SizeNames& names);

// "TPOT (ms)" is "tpot_ms".
std::string column_key(std::string_view heading);

// The measured rows that speak for `row`: those of its device and engine, and of these its own
// model's if there are any, and of these its own precision's if they suffice.
std::vector<const SizeRow*> rows_that_calibrate(const SizeTable& measured, const SizeRow& row);

}  // namespace shakedown
