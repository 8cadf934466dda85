#include "basic/proc_text.h"

#include <doctest/doctest.h>
#include <rapidcheck.h>
#include <sys/stat.h>

#include <csignal>

#include "basic/descriptor_table.h"
#include "basic/marker_message.h"
#include "basic/socket_tables.h"

namespace leakwatch {
namespace {

std::string words_of(const Handle& handle) { return handle.kind + "|" + handle.target; }

}  // namespace

TEST_CASE("a title cannot pass for the fields of stat") {
  const auto stat = parse_stat(
      "41 (a) Z 9 (b) S 7 41 40 0 -1 4194368 120 0 3 0 5 2 0 0 20 0 4 0 900 8192 2 18446744073709551615 11 "
      "22 33 0 "
      "0 0 0 0 0 0 0 0 17 1 0 0 0 0 0 1 2 3 4 5 6 7 9\n");
  REQUIRE(stat);
  CHECK(stat->title == "a) Z 9 (b");
  CHECK(std::tuple(stat->state, stat->parent_pid, stat->session, stat->threads) == std::tuple('S', 7, 40, 4));
  CHECK(stat->forked_only);
  CHECK(stat->cpu == 70ms);
  CHECK(stat->layout == std::array<std::uint64_t, 3>{11, 22, 33});
  CHECK(ending_from(stat->wait_status).signal == SIGKILL);
  CHECK_FALSE(parse_stat("41 (cut) S 7 41"));
}

TEST_CASE("a main thread that has left is no ended process") {
  CHECK(ProcStat{.state = 'Z', .threads = 1}.has_ended());
  CHECK_FALSE(ProcStat{.state = 'Z', .threads = 2}.has_ended());
}

TEST_CASE("memory leaves out the pages of files, and so does its peak") {
  const auto status = [](int highest, int anonymous, int files) {
    return parse_status("Name:\tx\nUid:\t7\t7\t7\t7\nVmHWM:\t" + std::to_string(highest) + " kB\nVmRSS:\t" +
                        std::to_string(anonymous + files) + " kB\nRssAnon:\t" + std::to_string(anonymous) +
                        " kB\nRssShmem:\t0 kB\nVmSwap:\t0 kB\n");
  };
  const ProcStatus before = status(150, 100, 50);
  CHECK(before.memory_bytes == 100 * kKiB);
  CHECK(peak_between(before, status(550, 110, 50)) == 500 * kKiB);
  CHECK(peak_between(status(550, 110, 50), status(550, 120, 50)) == 120 * kKiB);  // an earlier test's peak
  CHECK(peak_between(before, status(950, 100, 850)) == 100 * kKiB);               // a mapped file
}

TEST_CASE("descriptors have the words that the probes give them") {
  CHECK(words_of(describe_link("/tmp/a.db", S_IFREG, 1)) == "file|/tmp/a.db");
  CHECK(words_of(describe_link("/tmp/a (deleted)", S_IFREG, 0)) == "deleted file|/tmp/a");
  CHECK(words_of(describe_link("/memfd:x (deleted)", S_IFREG, 0)) == "memfd|x");
  CHECK(words_of(describe_link("/dev/null", S_IFCHR, 1)) == "device|/dev/null");
  CHECK(words_of(describe_link("pipe:[12]", S_IFIFO, 1)) == "pipe|");
  CHECK(words_of(describe_link("anon_inode:[eventpoll]", 0, 1)) == "epoll|");
}

TEST_CASE("a connection is named by its server, at either end") {
  auto tcp = parse_internet_sockets(
      "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n"
      "   0: 0100007F:1538 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 1 1\n"
      "   1: 0100007F:C000 0100007F:1538 01 00000000:00000000 00:00000000 00000000     0        0 2 1\n"
      "   2: 0100007F:1538 0100007F:C000 01 00000000:00000000 00:00000000 00000000     0        0 3 1\n",
      "tcp");
  CHECK(words_of(tcp[1]) == "tcp listener|127.0.0.1:5432");
  CHECK(words_of(tcp[2]) == "tcp client|127.0.0.1:5432");
  CHECK(words_of(tcp[3]) == "tcp server connection|127.0.0.1:5432");
  auto local = parse_unix_sockets("0000: 00000002 00000000 00010000 0001 01 4 /run/a b\n");
  CHECK(words_of(local[4]) == "unix listener|/run/a b");
}

TEST_CASE("a marker's options are read from its head alone") {
  const auto marker = parse_marker_message("12 5 /dev/null/leakwatch/1/origin,tid=last,lang=c/a,parent/b");
  REQUIRE(marker);
  CHECK(std::tuple(marker->tid, marker->fd) == std::tuple(12, 5));
  CHECK(std::string(marker->verb()) == "origin");
  CHECK(std::string(marker->value_of("tid")) == "last");
  CHECK_FALSE(marker->has_option("parent"));
  CHECK_FALSE(parse_marker_message("12 /dev/null/leakwatch/1/begin/a"));
  CHECK_FALSE(parse_marker_message("12 5 /etc/passwd"));
}

TEST_CASE("any text is safe to parse") {
  CHECK(rc::check([](const std::string& text) {
    parse_stat("1 (a) " + text);
    parse_status(text);
    parse_internet_sockets("0: " + text + " b c d e f g h 9", "tcp");
    parse_unix_sockets("0: a b c d e 9 " + text);
    RC_ASSERT(!parse_marker_message("0 0 /dev/null/leakwatch/1/end/" + text)->has_option("parent"));
  }));
}

}  // namespace leakwatch
