#include "host/waits.h"

#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "model/fd.h"

namespace leakwatch {
namespace {

TEST_CASE("a thread's wait is known from its kernel function alone, where Yama hides its system call") {
  constexpr char kAsleep = 'S';
  CHECK(parse_wait(kAsleep, "", "futex_wait_queue") == Wait::lock);
  CHECK(parse_wait(kAsleep, "", "hrtimer_nanosleep") == Wait::sleep);
  CHECK(parse_wait(kAsleep, "", "do_epoll_wait") == Wait::event_loop);
  CHECK(parse_wait(kAsleep, "", "do_wait") == Wait::child);
  CHECK(parse_wait(kAsleep, "", "0") == Wait::other);
  CHECK(parse_wait('D', "", "futex_wait") == Wait::disk);
  CHECK(parse_wait(0, "", "") == Wait::other);
}

TEST_CASE("the two ends of a pipe are told apart") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const Fd reader(ends[0]);
  Fd writer(ends[1]);
  struct stat status {};
  REQUIRE(fstat(reader.get(), &status) == 0);
  CHECK(read_waits(getpid()).value().writes.contains(status.st_ino));

  writer.reset();
  const ProcessWaits waits = read_waits(getpid()).value();
  CHECK((waits.reads.contains(status.st_ino) && !waits.writes.contains(status.st_ino)));
  CHECK(waits.threads.at(gettid()).wait == Wait::none);
}

}  // namespace
}  // namespace leakwatch
