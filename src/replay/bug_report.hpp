// A folder to hand to a vendor, who needs only sh, xargs and curl.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "replay/attempt.hpp"

namespace shakedown {

// By path within the folder.
using ReportFiles = std::map<std::string, std::string>;

// replay.sh, headers.txt and requests/. The script holds no text from the run, only numbers.
struct CurlScript {
  ReportFiles files;
  std::map<const Shot*, std::string> names;
  std::int64_t left_out = 0;
  std::vector<std::string> private_fields;  // Of `extra_body`. The requests are without them.
};

CurlScript curl_script(const std::vector<const Volley*>& volleys, const Platform& platform,
                       const Profile& profile);

struct BugReport {
  const Reproducer& reproducer;
  const Volleys& volleys;
  const Attempted* attempted = nullptr;  // Null if nothing was sent.
  const Profile* profile = nullptr;      // Of the server that was replayed against.
  std::string program_version;
};

// Known keys are masked in every file.
ReportFiles bug_report_files(const BugReport& report);

// The folder is new, and is there whole or not at all.
void write_bug_report(const std::filesystem::path& folder, const ReportFiles& files);

}  // namespace shakedown
