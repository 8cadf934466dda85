#include "judge/pressure/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "judge/pressure/disks.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kSuspectsNamed = 3;
constexpr std::size_t kCommandInAlert = 80;

// A forecast is good to about one figure.
std::string in_about(double seconds) {
  if (seconds < 1.5) return "any moment now";
  const bool minutes = seconds >= 100;
  const double amount = minutes ? seconds / 60 : seconds;
  const double step = amount < 15 ? 1 : 5;
  return fmt::format("in about {:.0f} {}", std::round(amount / step) * step, minutes ? "min" : "s");
}

std::string pace_of_growth(double bytes_per_second) {
  if (bytes_per_second >= kMiB) return format_size(static_cast<Bytes>(bytes_per_second)) + "/s";
  return format_size(static_cast<Bytes>(bytes_per_second * 60)) + "/min";
}

std::string list_suspects(const std::vector<Party>& suspects) {
  const std::size_t named = std::min(suspects.size(), kSuspectsNamed);
  std::string list;
  for (std::size_t i = 0; i < named; ++i) {
    if (i > 0) list += i + 1 == suspects.size() ? " and " : ", ";
    list += describe_suspect(suspects[i]);
  }
  return named == suspects.size() ? list : fmt::format("{} and {} more", list, suspects.size() - named);
}

}  // namespace

std::string describe_scope(std::string_view host, std::string_view scope) {
  return scope == kHostScope ? std::string(host) : fmt::format("cgroup {} on {}", scope, host);
}

std::string alert_headline(std::string_view place, const Forecast& forecast) {
  if (forecast.trouble == Trouble::swapping) return fmt::format("{} is swapping", place);
  if (forecast.trouble == Trouble::thrashing)
    return fmt::format("{} is thrashing at its memory limit", place);
  if (!forecast.seconds_left)
    return fmt::format("{} has only {} left", place, format_size(forecast.headroom_bytes));
  const char* fate = forecast.trouble == Trouble::swap_ahead  ? "swap"
                     : forecast.trouble == Trouble::oom_ahead ? "run out of memory"
                                                              : "be throttled for memory";
  return fmt::format("{} will {} {}", place, fate, in_about(*forecast.seconds_left));
}

std::string disk_headline(std::string_view name, const DiskUsage& disk, std::optional<double> seconds_left) {
  const bool by_inodes = is_short_of_inodes(disk);
  if ((by_inodes ? disk.free_inodes : disk.free_bytes) == 0)
    return fmt::format("{} {}", name, by_inodes ? "has no inode left" : "is full");
  const std::string left = by_inodes ? count_of(disk.free_inodes, "inode") : format_size(disk.free_bytes);
  if (!seconds_left) return fmt::format("{} has only {} left", name, left);
  return fmt::format("{} will be full {} ({} left)", name, in_about(*seconds_left), left);
}

std::string describe_suspect(const Party& party) {
  std::string test = party.test.value_or("") + (party.test_finished ? " (finished)" : "");
  if (!party.container.empty()) {
    const std::string container = container_label(party.container, party.image);
    return party.test  ? fmt::format("{} of {}", container, test)
           : party.run ? container + " of a run's set-up"
                       : container;
  }
  if (party.test) return test;
  const std::string command = shorten(party.command.empty() ? party.title : party.command, kCommandInAlert);
  if (party.run) return fmt::format("the run of {} (no single test)", command);
  return fmt::format("{} (pid {}, not a test)", command, party.pid);
}

std::string describe_blame(const Blame& blame) {
  if (blame.suspects.empty())
    return "no test or process accounts for it; look at tmpfs, the cache and kernel memory";
  Bytes bytes = 0;
  double bytes_per_second = 0;
  for (const Party& suspect : blame.suspects) {
    bytes += suspect.bytes;
    bytes_per_second += suspect.bytes_per_second;
  }
  const bool one = blame.suspects.size() == 1;
  const std::string who = list_suspects(blame.suspects);
  if (!blame.growing)
    return fmt::format("{} {} {}", who, one ? "holds" : "together hold", format_size(bytes));
  return fmt::format("{} {} growing {}, now {}", who, one ? "is" : "together are",
                     pace_of_growth(bytes_per_second), format_size(bytes));
}

std::string alert_message(std::string_view headline, std::string_view detail, const Job& job) {
  std::string message(headline);
  if (!detail.empty()) message += fmt::format(": {}", detail);
  if (!job.url.empty()) message += "; " + job.url;
  return message;
}

}  // namespace leakwatch
