#include <doctest/doctest.h>

#include "codec/json.h"
#include "codec/report.h"
#include "kernel/spawn.h"
#include "model/text.h"
#include "recording/event_codec.h"
#include "recording/redaction.h"
#include "recording/replay.h"
#include "recording/writer.h"
#include "render/gzip.h"

namespace leakwatch {
namespace {

Event event_at(int milliseconds, Event::What what) {
  // Longer since the boot than a double holds exactly, in nanoseconds.
  return {std::chrono::days(200) + 1ns + std::chrono::milliseconds(milliseconds), 1, 100, 100,
          std::move(what)};
}

// Three tests that each leave a file, in a piece of its own.
std::string recording_of_a_leak() {
  const auto origin = std::make_shared<const Origin>(Origin{7});
  std::string file =
      recording_header() + recorded_events({event_at(0, RunBegan{{.id = "abc"}}),
                                            event_at(0, Adopted{{.program = {"/bin/suite"}}})});
  for (int test = 1; test <= 3; ++test) {
    const std::string name = "t\xff" + std::to_string(test);
    file += recorded_events({event_at(test, Boundary{.text = "1/begin/" + name}),
                             event_at(test, HandleSeen{test, {"file", "/log", 0, origin}}),
                             event_at(test, Boundary{.text = "1/end/" + name})});
  }
  return file +
         recorded_events({event_at(9, Exited{.ending = {EndingKind::exited, 0}}), event_at(9, RunEnded{}),
                          event_at(9, OriginNamed{7, {"native", {{"open_log"}}}})}) +
         recording_end();
}

Result<Replay> replay_of(std::string_view file) { return file_holding(file).and_then(replay_recording); }

TEST_CASE("a recording replays to its report, with names and stacks") {
  const Replay replay = replay_of(recording_of_a_leak()).value();
  CHECK((!replay.is_cut_off && replay.report.run.verdict == Verdict::leaks &&
         replay.report.run.seconds == 0.009));
  CHECK(replay.report.tests.at(0).name == "t\\xff1");
  const Stack& stack = replay.report.findings.at(0).stacks.at(0);
  CHECK((stack.frames.at(0).function == "open_log" && stack.count == 3));
}

TEST_CASE("wherever it is cut off, it never passes for whole, and never loses what came before") {
  const std::string file = recording_of_a_leak();
  const std::size_t trailer_bytes = 12;  // the last member's own end, which holds no line
  std::size_t tests = 0;
  for (std::size_t size = 0; size < file.size() - trailer_bytes; ++size) {
    const auto replay = replay_of(file.substr(0, size));
    if (!replay) {
      CHECK(tests == 0);
      continue;
    }
    CHECK((replay->is_cut_off && replay->report.run.partial && replay->report.run.verdict != Verdict::clean));
    CHECK(replay->report.tests.size() >= std::exchange(tests, replay->report.tests.size()));
  }
  CHECK(tests == 3);
}

TEST_CASE("a flipped bit never gives another report in silence") {
  const std::string file = recording_of_a_leak();
  const Json whole = replay_of(file)->report;
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string damaged = file;
    damaged[at] ^= 0x10;
    const auto replay = replay_of(damaged);
    CHECK((!replay || replay->is_cut_off || Json(replay->report) == whole));
  }
  std::string damaged = file;
  damaged[recording_header().size() + 40] ^= 0x10;
  CHECK(replay_of(damaged).error().message.starts_with("is damaged"));
}

TEST_CASE("what is no recording is named") {
  const std::string header = "{\"leakwatch_recording\":1}\n";
  for (const auto& [file, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "is empty"},
           {"hello\n", "is not a leakwatch recording"},
           {std::string(kMiB, 'x'), "is not a leakwatch recording"},
           {*gzip("{}\n"), "is not a leakwatch recording"},
           {"{\"schema\": 1,\n", "is a JSON report"},
           {"{\"leakwatch_recording\":2}\n", "has format 2"},
           {header, "is cut off before its first event"},
           {header + "{\"type\":\"zombies\",\"pid\":1e12}\n", "is damaged: line 2"},
           {header + "[]\n", "is damaged: line 2"},
           {recording_of_a_leak() + recording_header(), "something follows its end"}}) {
    CAPTURE(cause);
    const auto replay = replay_of(file);
    REQUIRE(!replay);
    CHECK(contains(replay.error().message, cause));
  }
}

TEST_CASE("an event that a later release added counts as lost") {
  const auto replay = replay_of(
      "{\"leakwatch_recording\":1}\n{\"type\":\"run_began\",\"new\":1}\n{\"type\":\"new\"}\n{\"type\":"
      "\"end\"}\n");
  CHECK((!replay->is_cut_off && replay->report.run.events_lost == 1));
}

TEST_CASE("every type of event reads back as itself") {
  const auto check = []<typename... What>(std::type_identity<std::variant<What...>>) {
    int recorded = 0;
    for (const Event& event : {event_at(1, What{})...}) {
      const auto json = encode_event(event);
      if (!json) continue;
      const Event read = decode_event(*json).value().value();
      CHECK(
          (read.what.index() == event.what.index() && read.time == event.time && encode_event(read) == json));
      ++recorded;
    }
    CHECK(recorded == sizeof...(What) - 8);  // no report depends on those eight
  };
  check(std::type_identity<Event::What>());
}

TEST_CASE("of a job's output, only what a runner says of its tests is recorded") {
  const auto recorded = [](const std::string& text, bool is_announcement = true) {
    return std::get<Boundary>(
               redacted(event_at(0, Boundary{.channel = Channel::output, .text = text}), is_announcement)
                   .what)
        .text;
  };
  CHECK(recorded("--- FAIL: TestPay (0.1s)\n    pay.go:3: key hunter2\n") ==
        "--- FAIL: TestPay (0.1s)\n    x x x\n");
  CHECK(recorded("[-----] 1 test\nhunter2[ RUN      ] A.b\n") == "[-----] x test\nx[ RUN      ] A.b\n");
  CHECK(recorded("  Start server hunter2\n", false) == "  Start x x\n");
  CHECK(recorded("\nrunning 3 tests\n", false) == "\nrunning x tests\n");
  CHECK(recorded("java.lang.OutOfMemoryError: hunter2\n") == "xOutOfMemoryErrorx x\n");
}

}  // namespace
}  // namespace leakwatch
