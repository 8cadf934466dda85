// Names each doctest or Catch2 test to leakwatch, and each GoogleTest test, which only basic mode needs.
// Include it once, in the file that has the framework's main or implementation, after the framework's own
// header. It needs C++11 and no library, and does nothing where leakwatch is not watching.
#pragma once

#include <cerrno>
#include <cstdlib>
#include <string>

#ifdef __linux__
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#endif

namespace leakwatch_marker {

// In basic mode, the path of the watcher's socket. Empty otherwise.
inline std::string& watcher_path() {
  static const char* const variable = std::getenv("LEAKWATCH_MARKER_SOCKET");
  static std::string path = variable ? variable : "";
  return path;
}

#ifdef __linux__
// Returns when the watcher has looked at this process. After ten seconds it gives up for good.
inline void send_to_watcher(const std::string& path) {
  sockaddr_un address = sockaddr_un();
  address.sun_family = AF_UNIX;
  watcher_path().copy(address.sun_path, sizeof address.sun_path - 1);
  pollfd answer = {socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), POLLIN, 0};
  if (answer.fd < 0) return;
  const std::string message = "0 " + std::to_string(answer.fd) + " " + path;
  if (connect(answer.fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      send(answer.fd, message.c_str(), message.size() + 1, MSG_NOSIGNAL) > 0) {
    int ready = -1;
    for (int tenths = 0; tenths < 100 && ready <= 0; ++tenths) ready = poll(&answer, 1, 100);
    if (ready <= 0) watcher_path().clear();
  }
  close(answer.fd);
}
#endif

inline void mark(const std::string& verb, const std::string& name = std::string()) {
  std::string path = "/dev/null/leakwatch/1/" + verb + "/";
  for (const char c : name.substr(0, 1000)) path += c == '%' ? std::string("%25") : std::string(1, c);
#ifdef __linux__
  const int saved = errno;
  watcher_path().empty() ? (void)!access(path.c_str(), F_OK) : send_to_watcher(path);
  errno = saved;
#endif
}

inline void mark_end(const std::string& name, bool failed) {
  mark(failed ? "end,outcome=failed" : "end,outcome=passed", name);
}

}  // namespace leakwatch_marker

#if defined(DOCTEST_LIBRARY_INCLUDED)

namespace leakwatch_marker {

class DoctestListener : public doctest::IReporter {
 public:
  explicit DoctestListener(const doctest::ContextOptions&) {}

  void test_case_start(const doctest::TestCaseData& test) override {
    mark("begin,runner=doctest", name_ = test.m_name);
  }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    if (!crashed_) mark_end(name_, stats.failure_flags != 0);
  }
  // After a fatal signal doctest reports the test as ended, and then dies.
  void test_case_exception(const doctest::TestCaseException& error) override { crashed_ = error.is_crash; }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats&) override {
    if (!crashed_) mark("done");
  }
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}

 private:
  std::string name_;
  bool crashed_ = false;
};

DOCTEST_REGISTER_LISTENER("leakwatch", 1, DoctestListener);

}  // namespace leakwatch_marker

#elif defined(CATCH_TEST_CASE) || defined(TEST_CASE)

#ifdef TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED
#define LEAKWATCH_CATCH_LISTENER Catch::TestEventListenerBase
#else
#ifndef CATCH_AMALGAMATED_HPP_INCLUDED
#include <catch2/catch_test_case_info.hpp>
#include <catch2/catch_version_macros.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#endif
#define LEAKWATCH_CATCH_LISTENER Catch::EventListenerBase
#endif

class LeakwatchCatchListener : public LEAKWATCH_CATCH_LISTENER {
 public:
  using Base = LEAKWATCH_CATCH_LISTENER;
  using Base::Base;

  void testCaseStarting(const Catch::TestCaseInfo& test) override {
    Base::testCaseStarting(test);
    leakwatch_marker::mark("begin,runner=Catch2", name_ = test.name);
  }
  void testCaseEnded(const Catch::TestCaseStats& stats) override {
    Base::testCaseEnded(stats);
    if (crashed_) return;
#if CATCH_VERSION_MAJOR * 100 + CATCH_VERSION_MINOR >= 303
    if (stats.totals.testCases.skipped > 0) return leakwatch_marker::mark("end,outcome=skipped", name_);
#endif
    leakwatch_marker::mark_end(name_, !stats.totals.assertions.allOk());
  }
  // After a fatal signal Catch2 reports the test as ended, and then dies.
  void fatalErrorEncountered(Catch::StringRef) override { crashed_ = true; }

 private:
  std::string name_;
  bool crashed_ = false;
};

CATCH_REGISTER_LISTENER(LeakwatchCatchListener)
#undef LEAKWATCH_CATCH_LISTENER

#elif defined(GTEST_TEST)

namespace leakwatch_marker {

class GoogleTestListener : public testing::EmptyTestEventListener {
 public:
  // The probes know its tests by its output, and can then repeat them too.
  static bool install() {
    if (!watcher_path().empty()) testing::UnitTest::GetInstance()->listeners().Append(new GoogleTestListener);
    return true;
  }

  void OnTestStart(const testing::TestInfo& test) override { mark("begin,runner=GoogleTest", name_of(test)); }
  void OnTestEnd(const testing::TestInfo& test) override { mark_end(name_of(test), test.result()->Failed()); }
  void OnTestProgramEnd(const testing::UnitTest&) override { mark("done"); }

 private:
  static std::string name_of(const testing::TestInfo& test) {
    return std::string(test.test_suite_name()) + "." + test.name();
  }
};

static const bool is_listening = GoogleTestListener::install();

}  // namespace leakwatch_marker

#else
#error "include doctest, Catch2 or GoogleTest before leakwatch.h"
#endif
