#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/result.h"

namespace leakwatch {

struct ListenAddress {
  std::string host;  // numeric; an IPv6 address keeps its brackets
  std::uint16_t port = 0;
};

// "9464" is on loopback. To be reached from elsewhere takes "0.0.0.0:9464" or "[::]:9464".
Result<ListenAddress> parse_listen_address(std::string_view text);

}  // namespace leakwatch
