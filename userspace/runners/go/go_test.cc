#include <algorithm>
#include <array>
#include <ranges>

#include "model/text.h"
#include "runners/go/runners.h"

namespace leakwatch {
namespace {

constexpr std::string_view kGoRun = "=== RUN   ";
constexpr std::string_view kGoPause = "=== PAUSE ";
constexpr std::string_view kGoContinue = "=== CONT  ";
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kGoResults{
    {{"--- PASS: ", "passed"}, {"--- FAIL: ", "failed"}, {"--- SKIP: ", "skipped"}}};
constexpr std::size_t kMaxGoTestsOpen = 4096;

// Under -v a subtest's result is held back until its parent's, so its end shows only in what comes next.
class GoParser : public OutputParser {
  struct Open {
    std::string name;
    std::string parent;
    bool is_parallel = false;
    bool is_paused = false;
  };

  void parse(const Boundary& signal, int, std::vector<TestBoundary>& boundaries) override {
    std::string_view line = signal.text;
    line = line.substr(0, line.find('\n'));
    line.remove_prefix(
        std::min(line.find_first_not_of(" \x16"), line.size()));  // -json adds the control byte
    const std::string_view rest = line.substr(std::min(kGoRun.size(), line.size()));
    const std::string name = repair_utf8(rest.substr(0, rest.find(' ')));

    if (line.starts_with(kGoRun) && open_.size() < kMaxGoTestsOpen) {
      end_predecessor(parent_of(name), boundaries);
      open_.push_back({name, parent_of(name)});
      boundaries.push_back({.verb = TestBoundary::Verb::begin, .name = name, .parallel = true});
    }
    const auto test = std::ranges::find(open_, name, &Open::name);
    if (test == open_.end()) return;
    if (line.starts_with(kGoPause)) {
      test->is_paused = test->is_parallel = true;
      boundaries.push_back({TestBoundary::Verb::pause, name});
    } else if (line.starts_with(kGoContinue) && std::exchange(test->is_paused, false)) {
      end_predecessor(std::string(test->parent), boundaries);
      boundaries.push_back({TestBoundary::Verb::resume, name});
    }
    for (const auto& [tag, outcome] : kGoResults) {
      if (line.starts_with(tag)) end_with_subtests(name, outcome, boundaries);
    }
  }

  std::string parent_of(std::string_view name) const {
    const auto parent = std::find_if(open_.rbegin(), open_.rend(),
                                     [&](const Open& test) { return extends_name(name, test.name); });
    return parent == open_.rend() ? "" : parent->name;
  }

  // A test that is not parallel has ended by the time that a sibling runs.
  void end_predecessor(const std::string& parent, std::vector<TestBoundary>& boundaries) {
    const auto sibling = std::ranges::find_if(
        open_, [&](const Open& test) { return !test.is_parallel && test.parent == parent; });
    if (sibling != open_.end()) end_with_subtests(std::string(sibling->name), {}, boundaries);
  }

  void end_with_subtests(const std::string& name, std::string_view outcome,
                         std::vector<TestBoundary>& boundaries) {
    const auto is_inside = [&](const Open& test) { return extends_name(test.name, name); };
    for (const Open& test : std::views::reverse(open_)) {
      if (is_inside(test)) boundaries.push_back({TestBoundary::Verb::end, test.name});
    }
    boundaries.push_back({TestBoundary::Verb::end, name, std::string(outcome)});
    std::erase_if(open_, [&](const Open& test) { return test.name == name || is_inside(test); });
  }

  std::vector<Open> open_;  // in the order that they began
};

bool is_verbose_go_test(const Program& program) {
  const std::string_view flag = find_argument(program, "-test.v*");
  return !flag.empty() && flag != "-test.v=false" && runs(program, "*.test");
}

// Only the adapter knows the import path. The program is named after its last part.
std::string go_program_name(const Program& program) {
  const std::string_view file = base_name(program.path);
  return std::string(file.substr(0, file.rfind(".test")));
}

std::string go_package(const Launch& launch) {
  const bool by_go = runs(launch.program, "*.test") && launch.parent.path != launch.program.path &&
                     !find_argument(launch.program, "-test.paniconexit0").empty();
  const std::string_view file = base_name(launch.program.path);
  const bool is_package = by_go && file.ends_with(".test") && !is_verbose_go_test(launch.program);
  return std::string(is_package ? file.substr(0, file.rfind('.')) : "");
}

}  // namespace

Runner go_test_runner() {
  return {.name = "go test",
          .process_test = go_package,
          .resolution = "package",
          .finer = "add -v or -json, or let `leakwatch run` inject its adapter",
          .parser = [](const Program& program) -> std::unique_ptr<OutputParser> {
            return is_verbose_go_test(program) ? std::make_unique<GoParser>() : nullptr;
          },
          .phrases = {kGoRun, kGoPause, kGoContinue, kGoResults[0].first, kGoResults[1].first,
                      kGoResults[2].first},
          .package = go_program_name,
          .unchecked_by_parser =
              "Goroutines and Go's heap, since the adapter was not built into these tests. `leakwatch run` "
              "builds it in where the toolchain is on PATH."};
}

}  // namespace leakwatch
