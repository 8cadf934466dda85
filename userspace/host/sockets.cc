#include "host/sockets.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "host/mount_roots.h"
#include "host/processes.h"
#include "model/port_address.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxSocketsListed = 1 << 20;
constexpr std::size_t kMaxHandlesSearched = 100'000;  // of each process

}  // namespace

std::string host_in_socket_table(std::string_view endpoint) {
  const std::string_view hexadecimal = endpoint.substr(0, endpoint.find(':'));
  constexpr std::size_t kDigitsOfWord = 8;
  std::array<std::uint32_t, 4> words{};
  const std::size_t count = std::min(hexadecimal.size() / kDigitsOfWord, words.size());
  for (std::size_t i = 0; i < count; ++i)
    words[i] =
        parse_integer<std::uint32_t>(hexadecimal.substr(i * kDigitsOfWord, kDigitsOfWord), 16).value_or(0);
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(count == 1 ? AF_INET : AF_INET6, words.data(), text.data(), text.size());
  return text.data();
}

std::optional<PortSocket> find_port_in(std::istream& table, const PortAddress& address) {
  enum Column { local = 1, state = 3, owner = 7, inode = 9 };
  constexpr std::string_view kListening = "0A";
  const std::string port = fmt::format(":{:04X}", address.port);
  std::optional<PortSocket> best;
  std::size_t rows = 0;
  for (std::string line; std::getline(table, line) && ++rows < kMaxSocketsListed;) {
    const auto columns = split(line, ' ');
    if (columns.size() <= inode || !columns[local].ends_with(port)) continue;
    if (!hosts_overlap(address.host, host_in_socket_table(columns[local]))) continue;
    const PortSocket socket{parse_integer<std::uint64_t>(columns[inode]).value_or(0),
                            parse_integer<unsigned>(columns[owner]).value_or(0)};
    if (columns[state] == kListening) return socket;
    if (!best || best->inode == 0) best = socket;
  }
  return best;
}

std::optional<PortSocket> find_port_socket(const PortAddress& address, std::span<const int> pids) {
  const auto inside =
      std::ranges::find(pids, address.network, [](int pid) { return namespace_of(pid, "net"); });
  if (inside == pids.end()) return std::nullopt;
  std::optional<PortSocket> best;
  for (const char* version : {"", "6"}) {
    std::ifstream table(fmt::format("/proc/{}/net/{}{}", *inside, address.protocol, version));
    const auto found = find_port_in(table, address);
    if (found && found->inode != 0) return found;
    if (found) best = found;
  }
  return best;
}

std::map<std::uint64_t, int> find_socket_holders(std::set<std::uint64_t> inodes) {
  std::map<std::uint64_t, int> holders;
  for (const int pid : list_pids()) {
    if (inodes.empty()) break;
    for (const Handle& handle : read_open_handles(pid, kMaxHandlesSearched)) {
      if (handle.kind == "socket" && inodes.erase(handle.inode) > 0) holders[handle.inode] = pid;
    }
  }
  return holders;
}

}  // namespace leakwatch
