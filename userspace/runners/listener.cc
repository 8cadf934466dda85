#include "runners/listener.h"

#include <algorithm>
#include <array>

#include "model/text.h"
#include "runners/marker.h"

namespace leakwatch {

std::vector<Cue> Listener::hear(const Boundary& boundary, std::string_view enclosing) {
  std::vector<Cue> cues;
  if (boundary.channel == Channel::pytest_environment) {
    if (!has_adapter_) pytest_.hear(boundary.text, enclosing, cues);
  } else if (auto cue = parse_marker(boundary.text)) {
    has_adapter_ = has_adapter_ || !cue->runner.empty();
    cues.push_back(std::move(*cue));
  }
  return cues;
}

std::vector<Cue> Listener::hear(const Ending& ending) {
  std::vector<Cue> cues;
  if (ending.kind == EndingKind::exited) pytest_.hear_exit(cues);
  return cues;
}

bool has_collected_heap(const Program& program, std::string_view runner) {
  static constexpr std::array kRuntimes{"python*", "pypy*", "node", "nodejs", "deno", "bun",      "java",
                                        "ruby*",   "php*",  "lua*", "dotnet", "mono", "beam.smp", "*.test"};
  const std::string_view name = base_name(program.path);
  return runner == "pytest" ||
         std::ranges::any_of(kRuntimes, [&](const char* runtime) { return glob_match(runtime, name); });
}

}  // namespace leakwatch
