#include "cli/run/watcher.h"

#include <fmt/core.h>

#include <filesystem>

#include "basic/marker_message.h"
#include "cli/run/adapters.h"
#include "kernel/machine.h"
#include "wire/address.h"

namespace leakwatch {

Result<std::optional<Watcher>> Watcher::find_or_start(WantedMode mode, bool through_sudo,
                                                      const std::optional<StoreLocation>& shared_store) {
  Watcher watcher;
  if (mode != WantedMode::basic && reach_agent(default_socket_path())) {
    watcher.service_path_ = default_socket_path();
    return watcher;
  }

  // A file, since an abstract socket is out of reach of Java, and of a suite in a network namespace of its
  // own.
  const auto markers = own_adapter_base().map(
      [](const std::string& folder) { return fmt::format("{}/markers-{}", folder, random_id(16)); });
  if (mode == WantedMode::basic && !markers) return fail(markers.error());
  std::vector<std::string> flags;
  if (mode != WantedMode::kernel && markers) flags = {"--private-markers", *markers};
  if (mode == WantedMode::basic) flags.emplace_back("--private-basic");

  auto agent = PrivateAgent::start(flags, through_sudo && mode != WantedMode::basic, shared_store);
  if (!agent) return fail(agent.error());
  if (!*agent) return std::nullopt;
  watcher.own_agent_ = std::move(*agent);
  // Only an agent in basic mode has made it.
  if (markers && access(markers->c_str(), F_OK) == 0) watcher.marker_socket_ = *markers;
  return watcher;
}

Watcher::Watcher(Watcher&& other) noexcept
    : service_path_(std::move(other.service_path_)),
      own_agent_(std::move(other.own_agent_)),
      marker_socket_(std::exchange(other.marker_socket_, {})) {}

Watcher::~Watcher() {
  if (is_basic()) unlink(marker_socket_.c_str());
}

std::vector<Variable> Watcher::variables() const {
  if (!is_basic()) {
    // This run may be inside one that is watched in basic mode.
    return std::getenv(kMarkerSocketVariable) ? std::vector<Variable>{{kMarkerSocketVariable, ""}}
                                              : std::vector<Variable>();
  }
  std::vector<Variable> variables{{kMarkerSocketVariable, marker_socket_}};
  // A BASH_ENV that is the user's stays, since some CI systems have jobs append to that file.
  const auto folder = own_adapter_base().and_then(install_adapters);
  std::error_code missing;
  const std::string program = std::filesystem::read_symlink("/proc/self/exe", missing);
  if (folder && !missing && !std::getenv("BASH_ENV")) {
    variables.push_back({"BASH_ENV", *folder + "/script/adapter/bash_env.sh"});
    variables.push_back({"LEAKWATCH_MARK_PROGRAM", program});
  }
  return variables;
}

}  // namespace leakwatch
