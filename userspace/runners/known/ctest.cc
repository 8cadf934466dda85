#include "model/text.h"
#include "runners/known/all.h"

namespace leakwatch {
namespace {

constexpr std::string_view kCtestStart = "  Start ";

// It prints "    Start 12: NAME", and the next process that it starts is that test.
class CtestReader : public Reader {
  void hear(const Boundary& boundary, int, std::vector<Cue>& cues) override {
    const auto lines = split(boundary.text, '\n');
    const std::string_view line = lines.empty() ? "" : trim(lines.back());
    const auto colon = line.find(": ");
    const std::string_view start = trim(kCtestStart);
    if (!line.starts_with(start) || colon == std::string_view::npos) return;
    if (parse_integer<int>(trim(line.substr(start.size(), colon - start.size()))))
      cues.push_back({Cue::Verb::spawn, repair_utf8(line.substr(colon + 2))});
  }
};

}  // namespace

Runner ctest_runner() {
  return {.name = "ctest",
          .reader = [](const Program& program) -> std::unique_ptr<Reader> {
            return runs(program, "ctest") ? std::make_unique<CtestReader>() : nullptr;
          },
          .phrases = {kCtestStart}};
}

}  // namespace leakwatch
