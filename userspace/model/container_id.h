#pragma once

#include <string_view>

#include "model/text.h"

namespace leakwatch {

constexpr bool is_container_id(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// The id in one cgroup's name: "docker-ID.scope", "cri-containerd-ID.scope", "libpod-ID" or a bare ID. Empty
// for any other name, and for that of the monitor which Podman and CRI-O run beside a container.
constexpr std::string_view container_id_in(std::string_view cgroup_name) {
  if (cgroup_name.ends_with(".scope")) cgroup_name = cgroup_name.substr(0, cgroup_name.rfind('.'));
  const std::string_view id = cgroup_name.substr(cgroup_name.find_last_of("-:") + 1);
  return is_container_id(id) && !contains(cgroup_name, "conmon") ? id : std::string_view();
}

}  // namespace leakwatch
