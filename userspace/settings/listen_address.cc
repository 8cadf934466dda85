#include "settings/listen_address.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "model/text.h"

namespace leakwatch {
namespace {

bool is_numeric_host(const std::string& host) {
  in6_addr address{};
  if (host.starts_with('[') && host.ends_with(']')) {
    return inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &address) == 1;
  }
  return inet_pton(AF_INET, host.c_str(), &address) == 1;
}

}  // namespace

Result<ListenAddress> parse_listen_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string host(colon == std::string_view::npos ? "localhost" : text.substr(0, colon));
  if (host == "localhost") host = "127.0.0.1";
  const auto port = parse_integer<std::uint16_t>(text.substr(colon + 1));
  if (port.value_or(0) == 0 || !is_numeric_host(host) || contains(host, {"\0", 1})) {
    return fail(fmt::format("'{}' is not a port, or an address and a port", printable(text)),
                "write 9464 for loopback, or 0.0.0.0:9464 for every interface");
  }
  return ListenAddress{host, *port};
}

}  // namespace leakwatch
