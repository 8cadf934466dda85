#include "kernel/spawn.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <thread>

namespace leakwatch {
namespace {

// A BPF link is like the pipe here: it lives until its last descriptor is closed.
TEST_CASE("what is closed is gone after wait_for_spawns, though other threads keep starting programs") {
  const Fd passed_on(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 100));
  const std::jthread starter([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (const auto pid = spawn({.words = {"true"}, .inherited = {passed_on.get()}}))
        waitpid(*pid, nullptr, 0);
    }
  });
  int still_open = 0;
  for (int round = 0; round < 500; ++round) {
    std::array<int, 2> ends{};
    REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
    const Fd reader(ends[0]);
    usleep(100);
    close(ends[1]);
    wait_for_spawns();
    pollfd hang_up{reader.get(), POLLHUP};
    still_open += poll(&hang_up, 1, 0) == 0;
  }
  CHECK(still_open == 0);
}

}  // namespace
}  // namespace leakwatch
