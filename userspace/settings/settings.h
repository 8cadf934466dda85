#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "model/host_settings.h"
#include "model/result.h"

// Settings come from three places. A run gets
//
//   under_host(host.run, with_flags(project, flags))
//
// and an error in a file reads "PATH:LINE: cause".
namespace leakwatch {

inline constexpr Nanos kLongestReaperWait = 60s;

inline constexpr std::string_view kHostSettingsPath = "/etc/leakwatch/leakwatch.yaml";
inline constexpr std::string_view kProjectSettingsName = ".leakwatch.yaml";
inline constexpr Bytes kMaxSettingsBytes = 256 * kKiB;

struct SettingsFile {
  std::string path;
  std::string text;
};

// `memory` is what a percentage is of.
Result<HostSettings> parse_host_settings(const SettingsFile& file, Bytes memory);
Result<RunSettings> parse_project_settings(const SettingsFile& file, Bytes memory);

// An empty `path` is kHostSettingsPath, which alone may be missing.
Result<HostSettings> load_host_settings(const std::string& path = {});

// What a project without a file asks for. Its thresholds are 0, which leaves them to the host, so
// whatever a project asks for is fit to judge a run only after under_host().
RunSettings no_project_settings();

// The nearest .leakwatch.yaml in or above `directory`, up to the top of its repository.
Result<RunSettings> load_project_settings(const std::string& directory = ".");

// Where a process of another user works. Both descriptors are directories, and may be O_PATH.
struct Workplace {
  int directory = -1;
  int root = -1;
  uid_t user = 0;
};

// The same for a privileged caller: it follows no link, and reads only what that user could.
Result<RunSettings> load_project_settings(const Workplace& place);

// Each guard that a flag gives replaces the project's.
RunSettings with_flags(RunSettings project, const Guards& flags);

// The run's thresholds win, allowances and budgets add up, and the host's ceilings can only tighten.
RunSettings under_host(const RunSettings& host, RunSettings run);

}  // namespace leakwatch
