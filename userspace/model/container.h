#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/names.h"
#include "model/point.h"

namespace leakwatch {

enum class ContainerState {
  running,  // in a finished run, it was left
  ended,
  reaped,  // it ended only after the run's command had
};
constexpr auto names(ContainerState) { return std::array{"running", "ended", "reaped"}; }

// What its engine's labels and mounts say of who is to remove a container.
enum class ContainerCleanup {
  by_its_starter,
  by_reaper,       // Testcontainers has registered it with a reaper that is running
  is_reaper,       // it is that reaper, and ends by itself
  may_be_reaper,   // it has the engine's socket
  kept_for_reuse,  // by Testcontainers
};
constexpr auto names(ContainerCleanup) {
  return std::array{"by_its_starter", "by_reaper", "is_reaper", "may_be_reaper", "kept_for_reuse"};
}

// A container that a run started; or another's, which was killed for memory while the run depended on it.
struct Container {
  std::string id;           // 64 hex digits
  std::string name;         // this and the image are empty if its engine did not tell
  std::string image;        // as it was asked for
  std::string engine;       // the path of its socket, or "podman" for Podman's command
  unsigned engine_uid = 0;  // not 0 for a rootless one
  bool started_by_run = true;
  int pid = 0;  // that asked for it
  std::optional<std::string> test;
  double start_seconds = 0;
  double seconds = 0;
  Bytes peak_bytes = 0;
  Bytes end_bytes = 0;
  ContainerState state = ContainerState::running;
  std::optional<double> oom_killed_seconds;  // when the kernel first killed one of its processes
  ContainerCleanup cleanup = ContainerCleanup::by_its_starter;
  bool allowed = false;         // it was left, and an allowance covers that
  std::vector<Point> timeline;  // its memory, which is not in the run's

  bool is_left() const { return started_by_run && state == ContainerState::running; }
};

inline constexpr std::string_view kPodmanCommand = "podman";
inline constexpr std::size_t kShortContainerId = 12;

// Its name, or else the start of its id.
inline std::string container_name(const std::string& id, const std::string& name) {
  return name.empty() ? id.substr(0, kShortContainerId) : name;
}

// "container orders-db (postgres:16)"
inline std::string container_label(const std::string& name, const std::string& image) {
  return "container " + name + (image.empty() ? "" : " (" + image + ")");
}
inline std::string container_label(const Container& container) {
  return container_label(container_name(container.id, container.name), container.image);
}

}  // namespace leakwatch
