#include "model/text.h"
#include "runners/native/runners.h"

namespace leakwatch {
namespace {

constexpr std::string_view kCtestStart = "  Start ";

// It prints "    Start 12: NAME", and the next process that it starts is that test.
class CtestParser : public OutputParser {
  void parse(const Boundary& signal, int, std::vector<TestBoundary>& boundaries) override {
    const auto lines = split(signal.text, '\n');
    const std::string_view line = lines.empty() ? "" : trim(lines.back());
    const auto colon = line.find(": ");
    const std::string_view start = trim(kCtestStart);
    if (!line.starts_with(start) || colon == std::string_view::npos) return;
    if (parse_integer<int>(trim(line.substr(start.size(), colon - start.size()))))
      boundaries.push_back({TestBoundary::Verb::spawn, repair_utf8(line.substr(colon + 2))});
  }
};

}  // namespace

Runner ctest_runner() {
  return {.name = "ctest",
          .parser = [](const Program& program) -> std::unique_ptr<OutputParser> {
            return runs(program, "ctest") ? std::make_unique<CtestParser>() : nullptr;
          },
          .phrases = {kCtestStart}};
}

}  // namespace leakwatch
