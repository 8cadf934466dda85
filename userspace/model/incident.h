#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"

// What is known of one episode of memory trouble. Field names are the JSON keys. Every `time` is in
// Unix seconds, measured on the monotonic clock from one reading of the wall clock.
namespace leakwatch {

// In rising order.
enum class IncidentKind { pressure, guard, oom_kill, host_down };
constexpr auto names(IncidentKind) { return std::array{"pressure", "guard", "oom_kill", "host_down"}; }

enum class AlertLevel { warning, critical };
constexpr auto names(AlertLevel) { return std::array{"warning", "critical"}; }

struct Alert {
  double time = 0;
  AlertLevel level = AlertLevel::warning;
  std::optional<std::string> run;
  std::optional<std::string> test;
  std::string message;
  std::string headline;         // the start of the message, which names nobody
  std::optional<unsigned> uid;  // the user who owns all that the message names, if one does
};

struct HandleGroup {
  std::string pattern;
  std::int64_t count = 0;
};

// A process in one of an incident's roles. `run` and `test` are absent if it belongs to none.
struct Party {
  std::optional<std::string> run;
  std::optional<std::string> test;
  int pid = 0;
  std::string program;
  std::string command;
  std::string title;
  Bytes bytes = 0;  // what it held; for a test, what it had added
  double bytes_per_second = 0;
  bool test_finished = false;
  std::vector<HandleGroup> handles;  // of a culprit
  std::optional<double> killed_at;   // of a victim
  std::string killed_by;             // "kernel", "earlyoom", "systemd-oomd", "leakwatch"
  std::optional<unsigned> uid;
  std::string container;  // the name of the one that holds the memory; `test` started it
  std::string image;
};

struct Incident {
  std::string id;
  IncidentKind kind = IncidentKind::pressure;
  std::string host;
  std::string scope;  // "host", or the cgroup that ran short
  double started_at = 0;
  std::optional<double> ended_at;
  Bytes total_bytes = 0;
  Bytes swap_total_bytes = 0;
  std::optional<Bytes> limit_bytes;  // the cgroup's
  std::vector<Party> culprits;       // ranked
  std::vector<Party> victims;
  std::optional<Party> trigger;  // asked for memory last
  std::vector<Alert> alerts;
  std::vector<Stack> stacks;
  std::optional<double> calm_at;  // the end of the trouble; `ended_at` is a minute or more later

  // Absent while the trouble is on.
  std::optional<double> over_at() const { return calm_at ? calm_at : ended_at; }
};

// One holder's part of the host's memory at one moment.
struct Share {
  int holder = 0;  // an index into IncidentRecord::holders
  Bytes bytes = 0;
  std::int64_t handles = 0;
};

struct HostPoint {
  double time = 0;
  Bytes available_bytes = 0;
  Bytes swap_used_bytes = 0;
  std::optional<double> pressure;  // the part of the time that some task stalled for memory, 0 to 1
  std::vector<Share> shares;       // they add up to total - available + swap used
};

enum class HolderKind { run, process, rest, container };
constexpr auto names(HolderKind) { return std::array{"run", "process", "rest", "container"}; }

struct Holder {
  HolderKind kind = HolderKind::rest;
  std::string label;  // a command, a container's name and image, or what the rest is
  std::optional<std::string> run;
  std::optional<int> pid;
  Job job;
  std::optional<unsigned> uid;
  std::optional<std::string> test;  // that started a container
};

struct TestSpan {
  std::string run;
  std::string name;
  int pid = 0;
  double time = 0;
  double seconds = 0;
  bool finished = false;
  Bytes peak_bytes = 0;
  Bytes kept_bytes = 0;
};

struct IncidentRecord {
  Incident incident;
  std::vector<Holder> holders;
  std::vector<HostPoint> timeline;
  std::vector<TestSpan> tests;
};

}  // namespace leakwatch
