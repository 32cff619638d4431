// The requests of a load step: the same rows in the same order for every platform.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "run/journal.hpp"
#include "run/server.hpp"

namespace shakedown {

class LoadRequests {
 public:
  // `key` names the step, and no two keys share a prompt. The rows' order depends on `order`.
  LoadRequests(const Journal& journal, const Server& server, std::string_view key,
               std::string_view order);

  Exchange next();
  Exchange for_row(int row);

 private:
  const Journal& journal_;
  const Server& server_;
  std::vector<int> rows_;
  std::uint64_t first_tag_;
  std::uint64_t made_ = 0;
};

}  // namespace shakedown
