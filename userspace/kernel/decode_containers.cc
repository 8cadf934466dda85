#include "kernel/decode_containers.h"

#include <fmt/core.h>

#include <cstddef>
#include <cstring>

#include "bpf/records.h"
#include "model/container_id.h"

namespace leakwatch {
namespace {

// Anyone may write to some of root's sockets, but only those with a right to it may reach an engine's.
bool is_engine_socket(std::string_view path) {
  return path.starts_with('/') && (contains(path, "docker") || contains(path, "podman"));
}

// Docker also takes a name as it prints it, with a slash before it.
std::string_view without_escaped_slash(std::string_view name) {
  return name.starts_with("%2F") ? name.substr(3) : name;
}

}  // namespace

// The path is [/VERSION][/libpod]/containers/REFERENCE/VERB.
std::optional<Event::What> decode_container_request(std::string_view bytes) {
  const auto& record = *reinterpret_cast<const lw_container_request*>(bytes.data());
  const std::string_view server(record.server, strnlen(record.server, sizeof record.server));
  const auto steps = split(bytes.substr(offsetof(lw_container_request, path)), '/');
  if (!is_engine_socket(server) || steps.size() < 3 || steps[steps.size() - 3] != "containers")
    return std::nullopt;
  using Verb = ContainerRequested::Verb;
  return ContainerRequested{steps.back() == "exec" ? Verb::exec : Verb::start,
                            repair_utf8(without_escaped_slash(steps[steps.size() - 2])), repair_utf8(server),
                            record.server_uid};
}

std::optional<Event::What> decode_cgroup_change(std::string_view bytes) {
  const auto& record = *reinterpret_cast<const lw_cgroup_changed*>(bytes.data());
  const std::string_view path(record.path, strnlen(record.path, sizeof record.path));
  const std::string_view id = container_id_in(base_name(path));
  if (id.empty()) return std::nullopt;
  return ContainerCgroupChanged{std::string(id), repair_utf8(path), record.is_populated != 0};
}

PeerConnected decode_peer(std::uint64_t address_and_port) {
  const auto byte = [&](int place) { return address_and_port >> (8 * place) & 0xff; };
  return {fmt::format("{}.{}.{}.{}", byte(5), byte(4), byte(3), byte(2)),
          static_cast<int>(address_and_port & 0xffff)};
}

}  // namespace leakwatch
