#include "notify/alert_sender.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <latch>

#include "notify/alert_command.h"

namespace leakwatch {
namespace {

// A receiver that gives the answers of a script, and then accepts everything.
class ScriptedReceiver {
 public:
  explicit ScriptedReceiver(std::deque<Attempt> script = {}) : script_(std::move(script)) {}

  AlertSink sink() {
    return {"scripted", [this](const Notice& notice, const std::stop_token&) {
              const std::lock_guard lock(mutex_);
              seen_.push_back(notice.message);
              changed_.notify_all();
              if (script_.empty()) return Attempt{};
              Attempt answer = script_.front();
              script_.pop_front();
              return answer;
            }};
  }

  std::vector<std::string> seen() {
    const std::lock_guard lock(mutex_);
    return seen_;
  }

  bool await(const std::string& message, int times) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, 60s, [&] { return std::ranges::count(seen_, message) >= times; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Attempt> script_;
  std::vector<std::string> seen_;
};

constexpr RetryPolicy kQuickRetries{.attempts = 3, .first_wait = 1ms};
const Attempt kBusy{Delivery::try_again, "busy"};
void ignore_report(const std::string& /*sink*/, const Attempt& /*last*/) {}
auto in_a_minute() { return AlertSender::Clock::now() + 60s; }

TEST_CASE("sender: passing failures are retried, in order and within a bound; refusals are not") {
  ScriptedReceiver receiver({kBusy, {}, kBusy, kBusy, kBusy, {Delivery::refused, "no"}});
  std::vector<std::string> reports;
  AlertSender sender(receiver.sink(), kQuickRetries,
                     [&](auto&, const Attempt& last) { reports.push_back(last.why); });
  for (const char* message : {"a", "b", "c", "d"}) sender.post({.message = message});
  REQUIRE(sender.drain(in_a_minute()));
  CHECK(receiver.seen() == std::vector<std::string>{"a", "a", "b", "b", "b", "c", "d"});
  CHECK(reports == std::vector<std::string>{"", "busy", "no", ""});
}

TEST_CASE("sender: it waits as long as the receiver asks, and ending it cuts the wait short") {
  ScriptedReceiver receiver({{Delivery::try_again, "slow down", 4min}});
  AlertSender sender(receiver.sink(), kQuickRetries, ignore_report);
  sender.post({.message = "a"});
  REQUIRE(receiver.await("a", 1));
  CHECK(!sender.drain(AlertSender::Clock::now() + 50ms));
  CHECK(receiver.seen().size() == 1);
}

TEST_CASE("sender: a stuck receiver blocks nobody, and the queue stays bounded") {
  std::latch entered(1);
  std::latch released(1);
  std::atomic<int> sent = 0;
  std::atomic<int> dropped = 0;
  const auto stuck_once = [&](const Notice&, const std::stop_token&) {
    if (sent++ == 0) entered.count_down();
    released.wait();
    return Attempt{};
  };
  AlertSender sender({"stuck", stuck_once}, kQuickRetries,
                     [&](auto&, const Attempt& last) { dropped += !last.why.empty(); });
  sender.post({});
  entered.wait();
  for (int i = 0; i < 100; ++i) sender.post({});
  released.count_down();
  REQUIRE(sender.drain(in_a_minute()));
  CHECK(sent == 1 + AlertSender::kMaxQueued);
  CHECK(dropped == 100 - AlertSender::kMaxQueued);
}

TEST_CASE("sender: a forgetful receiver hears the latest state again, and a resolution five times") {
  ScriptedReceiver receiver;
  AlertSink sink = receiver.sink();
  sink.repeat = 2ms;
  AlertSender sender(sink, kQuickRetries, ignore_report);
  sender.post({.id = "1", .message = "firing"});
  sender.refresh({.id = "1", .message = "worse"});
  CHECK(receiver.await("worse", 6));
  sender.post({.id = "1", .resolved = true, .message = "over"});
  REQUIRE(receiver.await("over", 5));
  sender.post({.id = "2", .scope = "other", .message = "next"});
  REQUIRE(receiver.await("next", 10));
  CHECK(std::ranges::count(receiver.seen(), "over") == 5);
}

TEST_CASE("command: how it ends decides whether to try again") {
  const auto run = [](const char* script, Nanos limit = 60s) {
    return run_alert_command({"sh", "-c", script}, {.message = "$(false) `x`"}, {}, limit);
  };
  CHECK(run(R"([ "$LEAKWATCH_ALERT_MESSAGE" = '$(false) `x`' ] && grep -q '"schema":1')").delivery ==
        Delivery::done);
  CHECK(run("exit 75").delivery == Delivery::try_again);
  CHECK(run("exit 3").why == "it exited with status 3");
  CHECK(run("sleep 600", 10ms).why == "it did not end in time, and was killed");
  CHECK(run_alert_command({"/no/such"}, {}, {}).why == "cannot start /no/such: No such file or directory");
}

}  // namespace
}  // namespace leakwatch
