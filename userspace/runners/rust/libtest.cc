#include <map>
#include <utility>

#include "model/text.h"
#include "runners/rust/runners.h"

namespace leakwatch {
namespace {

constexpr std::string_view kLibtestOpening = "\nrunning ";
constexpr std::string_view kLibtestResult = "\ntest result: ";

// Between "running 3 tests" and "test result:", each thread that the main thread starts is a test.
class LibtestParser : public OutputParser {
  void parse(const Boundary& signal, int tid, std::vector<TestBoundary>& boundaries) override {
    const std::string_view text = signal.text;
    if (signal.channel == Channel::thread_named && is_testing_) {
      has_had_tests_ = true;
      boundaries.push_back(
          {.verb = TestBoundary::Verb::begin, .name = running_[tid] = repair_utf8(text), .on_thread = true});
    } else if (signal.channel == Channel::thread_ending) {
      if (auto test = running_.extract(tid))
        boundaries.push_back({TestBoundary::Verb::end, std::move(test.mapped())});
    } else if (text.starts_with(kLibtestOpening)) {
      is_testing_ = text.ends_with(" tests\n") || text.ends_with(" test\n");
      if (is_testing_ && text != "\nrunning 0 tests\n") boundaries.push_back({TestBoundary::Verb::reading});
    } else if (text.starts_with(kLibtestResult) && std::exchange(is_testing_, false)) {
      // A thread that has been joined may not have gone yet.
      for (auto& [thread, name] : std::exchange(running_, {}))
        boundaries.push_back({TestBoundary::Verb::end, name});
      if (has_had_tests_) boundaries.push_back({TestBoundary::Verb::reading});
    }
  }

  bool is_testing_ = false;
  bool has_had_tests_ = false;
  std::map<int, std::string> running_;  // by thread
};

}  // namespace

// Cargo calls it NAME-HASH, in a folder called deps.
std::string cargo_target(const Program& program) {
  const std::string_view file = base_name(program.path);
  return std::string(contains(program.path, "/deps/") ? file.substr(0, file.rfind('-')) : file);
}

Runner libtest_runner() {
  return {.name = "cargo test",
          .parser = [](const Program&) -> std::unique_ptr<OutputParser> {
            return std::make_unique<LibtestParser>();
          },
          .phrases = {kLibtestOpening, kLibtestResult},
          .opens_test_threads = kLibtestOpening,
          .package = cargo_target};
}

}  // namespace leakwatch
