#include <doctest/doctest.h>
#include <rapidcheck.h>

#include "correlate/scripted_run.h"

namespace leakwatch {

TEST_CASE("a test that frees another's memory and takes as much is the one that keeps it") {
  ScriptedRun run;
  std::uint64_t block = 0;
  run.test("first", [&] { block = run.take(50 * kMiB); });
  run.test("second", [&] { run.free(block, 50 * kMiB), run.take(50 * kMiB); });
  CHECK(run.test_named("first").kept_bytes == 0);
  CHECK(run.test_named("second").kept_bytes == 50 * kMiB);
}

TEST_CASE("a release with no address cancels the rise nearest to it in size") {
  ScriptedRun run;
  run.test("small", [&] { run.move(6 * kMiB); });
  run.test("fixture", [&] { run.move(300 * kMiB); });
  run.test("large", [&] { run.move(900 * kMiB); });
  run.test("teardown", [&] { run.move(-299 * kMiB); });
  CHECK(run.test_named("small").kept_bytes == 6 * kMiB);
  CHECK(run.test_named("fixture").kept_bytes == kMiB);
  CHECK(run.test_named("large").kept_bytes == 900 * kMiB);
}

TEST_CASE("samples follow a block that is moved") {
  ScriptedRun run;
  std::uint64_t block = 0;
  run.test("decoy", [&] { run.take(20 * kMiB); });
  run.test("takes", [&] { block = run.take(20 * kMiB); });
  run.test("moves", [&] { run.send(MemoryRemapped{block, 20 * kMiB, 1ULL << 40, 20 * kMiB}); });
  run.test("frees", [&] { run.free(1ULL << 40, 20 * kMiB); });
  CHECK(run.test_named("decoy").kept_bytes == 20 * kMiB);
  CHECK(run.test_named("takes").kept_bytes == 0);
}

TEST_CASE("a left thread's growth is its starter's until it is handed work") {
  ScriptedRun run;
  run.test("starts", [&] { run.send(ThreadStarted{ScriptedRun::kPid}, ScriptedRun::kPid, 7); });
  run.test("idles", [&] { run.send(ThreadWoke{false}, ScriptedRun::kPid, 7), run.take(30 * kMiB, 7); });
  run.test("submits", [&] { run.send(ThreadWoke{true}, ScriptedRun::kPid, 7), run.take(10 * kMiB, 7); });
  CHECK(run.test_named("starts").kept_bytes == 30 * kMiB);
  CHECK(run.test_named("idles").kept_bytes == 0);
  CHECK(run.test_named("submits").kept_bytes == 10 * kMiB);
}

TEST_CASE("whatever is taken and freed, what tests keep adds up, and each is near its truth") {
  CHECK(rc::check([] {
    struct Block {
      std::uint64_t address;
      Bytes bytes;
      int test;
    };
    ScriptedRun run;
    std::vector<Block> blocks;
    const int tests = *rc::gen::inRange(1, 30);
    for (int test = 0; test < tests; ++test) {
      run.test(std::to_string(test), [&] {
        if (!blocks.empty() && *rc::gen::arbitrary<bool>()) {
          const auto freed = blocks.begin() + *rc::gen::inRange<std::size_t>(0, blocks.size());
          run.free(freed->address, freed->bytes);
          blocks.erase(freed);
        }
        const Bytes bytes = *rc::gen::inRange<Bytes>(0, 10'000) * 4 * kKiB;
        blocks.push_back({run.take(bytes), bytes, test});
      });
    }
    std::vector<Bytes> truth(tests);
    for (const Block& block : blocks) truth[block.test] += block.bytes;
    Bytes total = 0;
    for (int test = 0; const Test& seen : run.facts().report.tests) {
      RC_ASSERT(std::abs(seen.kept_bytes - truth[test++]) < 4 * kMiB);
      total += seen.kept_bytes;
    }
    RC_ASSERT(total == run.state.memory_bytes());
  }));
}

TEST_CASE("a fork's pages count once, also after its parent has gone") {
  ScriptedRun run;
  run.take(300 * kMiB);
  for (const int pid : {101, 102}) run.send(Forked{{300 * kMiB, 0, 300 * kMiB}, 0, ScriptedRun::kPid}, pid);
  CHECK(run.state.memory_bytes() == 300 * kMiB);
  run.exit(0);
  CHECK(run.state.memory_bytes() == 300 * kMiB);
  CHECK(run.state.description().peak_bytes == 300 * kMiB);
}

TEST_CASE("a timeline stays bounded and in order, and never drops a peak") {
  CHECK(rc::check([](const std::vector<std::pair<std::uint16_t, std::uint32_t>>& steps) {
    PeakTimeline timeline(16);
    double seconds = 0;
    Bytes peak = 0;
    for (const auto& [milliseconds, bytes] : steps) {
      timeline.add({seconds += milliseconds / 1e3, bytes});
      peak = std::max<Bytes>(peak, bytes);
    }
    const auto& points = timeline.points();
    RC_ASSERT(points.size() <= 16U);
    RC_ASSERT(std::ranges::is_sorted(points, {}, &Point::seconds));
    if (!points.empty()) RC_ASSERT(std::ranges::max(points, {}, &Point::bytes).bytes == peak);
  }));
}

TEST_CASE("a release that spans a boundary moves nothing between the tests on either side") {
  ScriptedRun run;
  std::uint64_t fixture = 0;
  run.test("loads", [&] { fixture = run.take(200 * kMiB); });
  run.test("keeps", [&] {
    run.take(150 * kMiB);
    run.move(-120 * kMiB);
    run.is_releasing = true;
  });
  run.test("innocent", [&] {
    run.move(-80 * kMiB);
    run.send(MemoryRemapped{fixture, 200 * kMiB});
    run.is_releasing = false;
  });
  CHECK(run.test_named("loads").kept_bytes == 0);
  CHECK(run.test_named("keeps").kept_bytes == 150 * kMiB);
  CHECK(run.test_named("innocent").kept_bytes == 0);
}

}  // namespace leakwatch
