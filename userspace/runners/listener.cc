#include "runners/listener.h"

#include <algorithm>

#include "model/text.h"
#include "runners/marker.h"
#include "runners/runtime.h"

namespace leakwatch {

std::vector<Cue> Listener::hear(const Boundary& boundary, int tid, const Program& program,
                                std::string_view enclosing) {
  std::vector<Cue> cues;
  if (boundary.channel == Channel::marker) {
    if (auto cue = parse_marker(boundary.text)) {
      has_adapter_ = has_adapter_ || !cue->runner.empty();
      cues.push_back(std::move(*cue));
    }
  } else if (boundary.channel == Channel::pytest_environment) {
    if (!has_adapter_) pytest_.hear(boundary.text, enclosing, cues);
  } else {
    if (!has_adapter_) read(boundary, tid, program, cues);
    for (const std::string_view phrase : runtime_of(program).heap_limit_phrases)
      at_heap_limit_ = at_heap_limit_ || contains(boundary.text, phrase);
  }
  if (std::ranges::count(cues, Cue::Verb::end, &Cue::verb) > 0) at_heap_limit_ = false;
  return cues;
}

void Listener::read(const Boundary& boundary, int tid, const Program& program, std::vector<Cue>& cues) {
  if (!readers_) {
    readers_.emplace();
    for (const Runner& runner : known_runners()) {
      if (auto reader = runner.reader ? runner.reader(program) : nullptr)
        readers_->push_back({runner.name, std::move(reader)});
    }
  }
  for (const auto& [runner, reader] : *readers_) {
    const std::size_t first = cues.size();
    reader->hear(boundary, tid, cues);
    for (Cue& cue : std::span(cues).subspan(first)) cue.runner = runner;
  }
}

std::vector<Cue> Listener::hear(const Ending& ending) {
  std::vector<Cue> cues;
  if (ending.kind != EndingKind::exited) return cues;
  pytest_.hear_exit(cues);
  if (readers_) {
    for (const auto& [runner, reader] : *readers_) reader->hear_exit(cues);
  }
  return cues;
}

}  // namespace leakwatch
