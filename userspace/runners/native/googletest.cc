#include <algorithm>
#include <array>
#include <utility>

#include "model/text.h"
#include "runners/native/runners.h"
#include "runners/runtime.h"

namespace leakwatch {
namespace {

constexpr std::string_view kGtestRun = "[ RUN      ] ";
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kGtestResults{
    {{"[       OK ] ", "passed"}, {"[  FAILED  ] ", "failed"}, {"[  SKIPPED ] ", "skipped"}}};

// The name that follows `tag` in the last line, past the escape that ends its colour.
std::string_view name_after(std::string_view text, std::string_view tag) {
  const auto at = text.rfind(tag);
  if (at == std::string_view::npos || text.find('\n', at) + 1 != text.size()) return {};
  text.remove_prefix(at + tag.size());
  if (text.starts_with("\x1b[m")) text.remove_prefix(3);
  return text.substr(0, text.find_first_of(" ,\n"));
}

// GoogleTest flushes each of its lines, and ends a test before it begins the next. A program that does
// otherwise is only showing its output.
class GtestParser : public OutputParser {
 public:
  explicit GtestParser(bool is_repeating) : is_repeating_(is_repeating) {}

 private:
  void parse(const Boundary& signal, int, std::vector<TestBoundary>& boundaries) override {
    const std::string_view text = signal.text;
    for (const auto& [tag, outcome] : kGtestResults) {
      if (!running_.empty() && repair_utf8(name_after(text, tag)) == running_)
        boundaries.push_back({.verb = TestBoundary::Verb::end,
                              .name = std::exchange(running_, {}),
                              .outcome = std::string(outcome),
                              .repeat = is_repeating_});
    }
    const std::string_view name = name_after(text, kGtestRun);
    const bool is_alone = text.find(kGtestRun) == text.rfind(kGtestRun) && !contains(text, "[----------]");
    if (!contains(name, ".") || !is_alone) return;
    missed_an_end_ = missed_an_end_ || !running_.empty();
    parse_exit(boundaries);
    running_ = repair_utf8(name);
    boundaries.push_back(
        {.verb = TestBoundary::Verb::begin, .name = running_, .may_be_echo = true, .repeat = is_repeating_});
  }

  void parse_exit(std::vector<TestBoundary>& boundaries) override {
    if (missed_an_end_ && !running_.empty())
      boundaries.push_back({TestBoundary::Verb::end, std::exchange(running_, {})});
  }

  bool is_repeating_;
  std::string running_;
  bool missed_an_end_ = false;  // so an exit in a test is no proof of a death
};

// These pass on the output of tests that run elsewhere, where no echo can be told from its source.
bool relays_output(const Program& program) {
  constexpr std::array kRelays{"cat", "tee", "ctest", "docker", "podman", "kubectl", "ssh", "adb", "bazel*"};
  return std::ranges::any_of(kRelays, [&](const char* relay) { return runs(program, relay); });
}

}  // namespace

Runner googletest_runner() {
  return {.name = "GoogleTest",
          .parser = [](const Program& program) -> std::unique_ptr<OutputParser> {
            const bool may_be = runtime_of(program).programs.empty() && !relays_output(program);
            const bool is_repeating = find_argument(program, "--gtest_filter=*").ends_with(kGtestRepeatSign);
            return may_be ? std::make_unique<GtestParser>(is_repeating) : nullptr;
          },
          .phrases = {kGtestRun, kGtestResults[0].first, kGtestResults[1].first, kGtestResults[2].first}};
}

}  // namespace leakwatch
