#pragma once

#include <optional>
#include <span>
#include <string>

// What the command lines of container engines' programs say.
namespace leakwatch {

// Whether it is a command of docker, compose or podman that may start a container or run something in one.
bool may_start_containers(std::span<const std::string> arguments);

// Podman has no daemon to send a request to. It runs a monitor, conmon, for each container and each exec.
struct MonitorCommand {
  std::string id;
  std::string name;
  std::string bundle;
  bool is_exec = false;
};
std::optional<MonitorCommand> parse_monitor_command(std::span<const std::string> arguments);

}  // namespace leakwatch
