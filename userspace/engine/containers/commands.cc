#include "engine/containers/commands.h"

#include <algorithm>
#include <array>

#include "model/container_id.h"
#include "runners/recognition.h"

namespace leakwatch {

bool may_start_containers(std::span<const std::string> arguments) {
  constexpr std::array kClients{"docker ", "docker-compose ", "podman ", "podman-remote "};
  // `create` starts nothing, but the `start` that follows it may be quicker than a hook is to attach.
  constexpr std::array kVerbs{" run ", " start ", " create ", " exec ", " up "};
  const std::string invocation = invocation_of(arguments);
  return std::ranges::any_of(kClients, [&](const char* client) { return invocation.starts_with(client); }) &&
         std::ranges::any_of(kVerbs, [&](const char* verb) { return contains(invocation, verb); });
}

std::optional<MonitorCommand> parse_monitor_command(std::span<const std::string> arguments) {
  if (arguments.empty() || base_name(arguments.front()) != "conmon") return std::nullopt;
  const auto value_of = [&](std::string_view flag) {
    const auto found = std::ranges::find(arguments, flag);
    return arguments.end() - found >= 2 ? found[1] : std::string();
  };
  MonitorCommand command{value_of("-c"), value_of("-n"), value_of("-b"),
                         !value_of("--exec-process-spec").empty()};
  return is_container_id(command.id) ? std::optional(std::move(command)) : std::nullopt;
}

}  // namespace leakwatch
