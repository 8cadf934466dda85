#include "symbolize/live/descriptors.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"

namespace leakwatch {
namespace {

int access_mode(const ProcessDirectory& process, int fd) {
  const auto flags = descriptor_info(process, fd, "flags:", 8);
  return flags.empty() ? O_RDWR : flags[0] & O_ACCMODE;
}

// From "0100007F:1538": an address as 32-bit words in host order, then a port.
std::string endpoint(std::string_view text) {
  const auto colon = text.find(':');
  std::uint32_t words[4] = {};
  for (std::size_t i = 0; i < std::size(words) && i * 8 < colon; ++i) {
    words[i] = parse_integer<std::uint32_t>(text.substr(i * 8, 8), 16).value_or(0);
  }
  char address[INET6_ADDRSTRLEN];
  inet_ntop(colon == 8 ? AF_INET : AF_INET6, words, address, sizeof address);
  const int port = parse_integer<int>(text.substr(colon + 1), 16).value_or(0);
  return colon == 8 ? fmt::format("{}:{}", address, port) : fmt::format("[{}]:{}", address, port);
}

std::string describe_socket(const ProcessDirectory& process, std::string_view inode) {
  enum Column { local = 1, remote = 2, inode_number = 9 };
  for (const char* table : {"net/tcp", "net/tcp6", "net/udp", "net/udp6"}) {
    const std::string text = process.read(table);
    for (const auto line : split(text, '\n')) {
      if (!contains(line, inode)) continue;
      const auto columns = split(line, ' ');
      if (columns.size() <= inode_number || columns[inode_number] != inode) continue;
      return columns[remote].ends_with(":0000") ? "a socket listening on " + endpoint(columns[local])
                                                : "a socket to " + endpoint(columns[remote]);
    }
  }
  return "a local socket";
}

}  // namespace

std::string DescriptorNames::describe(const ProcessDirectory& process, int fd) {
  constexpr std::string_view kSocket = "socket:[";
  const std::string target = process.link(fmt::format("fd/{}", fd));
  if (target.starts_with("pipe:")) return describe_pipe(process, fd, target);
  if (target.starts_with(kSocket)) {
    return describe_socket(process, target.substr(kSocket.size(), target.size() - kSocket.size() - 1));
  }
  return target.empty() ? fmt::format("descriptor {}", fd) : repair_utf8(target);
}

std::string DescriptorNames::describe_pipe(const ProcessDirectory& process, int fd,
                                           const std::string& target) {
  if (!pipes_) index_pipes();
  const int this_end = access_mode(process, fd);
  std::vector<std::string> holders;
  for (auto [end, last] = pipes_->equal_range(target); end != last; ++end) {
    const auto [holder, its_fd] = end->second;
    if (access_mode(*holder, its_fd) == this_end) continue;
    auto name = holder == &process ? "this same process"
                                   : fmt::format("{} (pid {})", holder->name(holder->pid()), holder->pid());
    if (holders.empty() || holders.back() != name) holders.push_back(std::move(name));
  }
  return "a pipe whose other end is held " +
         (holders.empty() ? "outside the run" : "by " + list_a_few(holders));
}

void DescriptorNames::index_pipes() {
  pipes_.emplace();
  for (const auto& process : processes_) {
    for (const int fd : process.numbers_in("fd")) {
      auto target = process.link(fmt::format("fd/{}", fd));
      if (target.starts_with("pipe:")) pipes_->emplace(std::move(target), std::pair(&process, fd));
    }
  }
}

std::vector<int> descriptor_info(const ProcessDirectory& process, int fd, std::string_view key, int base) {
  const std::string text = process.read(fmt::format("fdinfo/{}", fd));
  std::vector<int> numbers;
  for (const auto line : split(text, '\n')) {
    if (!line.starts_with(key)) continue;
    const auto rest = trim(line.substr(key.size()));
    if (const auto number = parse_integer<int>(rest.substr(0, rest.find(' ')), base))
      numbers.push_back(*number);
  }
  return numbers;
}

std::string list_a_few(const std::vector<std::string>& items) {
  constexpr std::size_t kFew = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), kFew); ++i) {
    if (i > 0) text += i + 1 == items.size() ? " and " : ", ";
    text += items[i];
  }
  return items.size() > kFew ? fmt::format("{} and {} more", text, items.size() - kFew) : text;
}

}  // namespace leakwatch
