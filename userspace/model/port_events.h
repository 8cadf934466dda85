#pragma once

#include <array>
#include <cstdint>
#include <string>

// The events that tell of TCP and UDP ports.
namespace leakwatch {

struct PortAddress {
  std::uint32_t network = 0;  // the inode of its network namespace
  std::string protocol;       // "tcp" or "udp"
  std::string host;           // "127.0.0.1", "::"
  int port = 0;

  bool operator==(const PortAddress&) const = default;
};

struct PortBound {
  PortAddress address;
  std::uint64_t inode = 0;  // of the socket
};

// One sample, standing for `count` TCP ports that the kernel chose for a bind or a connect.
struct PortsTaken {
  std::uint32_t network = 0;
  int count = 0;
};

enum class PortCall { bind, listen, connect };
constexpr auto names(PortCall) { return std::array{"bind", "listen", "connect"}; }

// The port was in use; or, where it is 0, the kernel found no free one.
struct PortRefused {
  PortAddress address;
  PortCall call = PortCall::bind;
  int sockets_in_time_wait = 0;  // in that network namespace
};

enum class PortHolding { unknown, process, another_user, time_wait };
constexpr auto names(PortHolding) { return std::array{"unknown", "process", "another_user", "time_wait"}; }

// What /proc showed of a port just after it was refused, as far as the run's user may see.
struct PortHolderRead {
  PortAddress address;
  PortHolding holding = PortHolding::unknown;
  std::uint64_t inode = 0;
  int holder_pid = 0;
  std::string command;
  std::string earlier_run;  // that left the process
  std::string earlier_test;
};

}  // namespace leakwatch
