#pragma once

#include <string>

#include "model/port_events.h"

namespace leakwatch {

// Whether sockets of one port at these two hosts may be in each other's way.
constexpr bool hosts_overlap(std::string_view a, std::string_view b) {
  constexpr std::string_view kMapped = "::ffff:";
  if (a.starts_with(kMapped)) a.remove_prefix(kMapped.size());
  if (b.starts_with(kMapped)) b.remove_prefix(kMapped.size());
  const auto covers = [](std::string_view wide, std::string_view other) {
    return wide == "::" || (wide == "0.0.0.0" && other.find(':') == std::string_view::npos);
  };
  return a == b || covers(a, b) || covers(b, a);
}

inline bool is_ipv6(const PortAddress& address) { return address.host.find(':') != std::string::npos; }

// "127.0.0.1:8080", "[::1]:8080".
inline std::string host_and_port(const PortAddress& address) {
  return (is_ipv6(address) ? "[" + address.host + "]:" : address.host + ":") + std::to_string(address.port);
}

}  // namespace leakwatch
