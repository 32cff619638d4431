#include "cli/workload_file.hpp"

#include "io/files.hpp"
#include "workload/read_workload.hpp"

namespace shakedown {

Workload load_workload(const WorkloadSettings& settings) {
  const std::string& file = settings.file;
  if (file.empty()) return {};
  const auto read_beside = [&](const std::string& path, const std::string& where) {
    return read_file(std::filesystem::path(file).parent_path() / path, 64 << 20, where);
  };
  return read_workload(read_file(file, std::size_t{2} << 30U), file, read_beside);
}

}  // namespace shakedown
