// Names each doctest or Catch2 test to leakwatch. Include it once, in the file that has the framework's
// main or implementation, after the framework's own header. It needs C++11 and no library, and does
// nothing where leakwatch is not watching.
#pragma once

#include <cerrno>
#include <string>

#ifdef __linux__
#include <unistd.h>
#endif

namespace leakwatch_marker {

inline void mark(const std::string& verb, const std::string& name = std::string()) {
  std::string path = "/dev/null/leakwatch/1/" + verb + "/";
  for (const char c : name.substr(0, 1000)) path += c == '%' ? std::string("%25") : std::string(1, c);
#ifdef __linux__
  const int saved = errno;
  (void)!access(path.c_str(), F_OK);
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
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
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
    if (!crashed_) leakwatch_marker::mark_end(name_, !stats.totals.assertions.allOk());
  }
  // After a fatal signal Catch2 reports the test as ended, and then dies.
  void fatalErrorEncountered(Catch::StringRef) override { crashed_ = true; }

 private:
  std::string name_;
  bool crashed_ = false;
};

CATCH_REGISTER_LISTENER(LeakwatchCatchListener)
#undef LEAKWATCH_CATCH_LISTENER

#else
#error "include doctest or Catch2 before leakwatch.h"
#endif
