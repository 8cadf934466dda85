#include "kernel/decode_resources.h"

#include <arpa/inet.h>

#include <filesystem>

#include "bpf/records.h"
#include "kernel/describe_handle.h"

namespace leakwatch {
namespace {

std::string path_in_record(const lw_file& record, std::string_view text) {
  std::string path = join_path(text.substr(0, record.base_bytes));
  const std::string_view name = text.substr(record.base_bytes);
  if (name.empty()) return path;
  if (path == "/") path.clear();
  path = std::filesystem::path(path.append("/").append(name.substr(0, name.find('\0')))).lexically_normal();
  if (path.starts_with("//")) path.erase(0, 1);
  if (path.ends_with('/')) path.pop_back();
  return path;
}

}  // namespace

std::optional<Event::What> decode_file_record(std::string_view bytes) {
  const auto& record = *reinterpret_cast<const lw_file*>(bytes.data());
  std::string path = path_in_record(record, bytes.substr(offsetof(lw_file, text)));
  if (!path.starts_with('/') || path == "/") return std::nullopt;
  const auto created = [&](FileCreated::By by) {
    return FileCreated{std::move(path), by, record.device, record.inode, record.mount_namespace};
  };
  const auto refused = [&](SpaceUse use) {
    return SpaceRefused{std::move(path), use, record.device, record.mount_namespace};
  };
  switch (record.header.type) {
    case LW_FILE_CREATED: return created(FileCreated::By::open);
    case LW_FOLDER_CREATED: return created(FileCreated::By::mkdir);
    case LW_FILE_RENAMED: return created(FileCreated::By::rename);
    case LW_WRITE_REFUSED: return refused(SpaceUse::write);
    case LW_CREATE_REFUSED: return refused(SpaceUse::create);
    default: return refused(SpaceUse::fault);
  }
}

Event::What decode_port_record(std::string_view bytes) {
  const auto& record = *reinterpret_cast<const lw_port*>(bytes.data());
  std::array<char, INET6_ADDRSTRLEN> host{};
  inet_ntop(record.family, record.address, host.data(), host.size());
  PortAddress address{record.network, record.protocol == IPPROTO_UDP ? "udp" : "tcp", host.data(),
                      record.port};
  if (record.header.type == LW_PORT_BOUND) return PortBound{std::move(address), record.inode};
  const PortCall call = record.call == LW_CALL_BIND     ? PortCall::bind
                        : record.call == LW_CALL_LISTEN ? PortCall::listen
                                                        : PortCall::connect;
  return PortRefused{std::move(address), call, std::max(record.time_wait, 0)};
}

}  // namespace leakwatch
