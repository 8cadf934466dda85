#include "runners/boundary_decoder.h"

#include <algorithm>

#include "model/text.h"
#include "runners/marker.h"
#include "runners/runtime.h"

namespace leakwatch {

std::vector<TestBoundary> BoundaryDecoder::decode(const Boundary& signal, int tid, const Program& program,
                                                  std::string_view enclosing) {
  std::vector<TestBoundary> boundaries;
  if (signal.channel == Channel::marker) {
    if (auto boundary = parse_marker(signal.text)) {
      has_adapter_ = has_adapter_ || !boundary->runner.empty();
      if (boundary->verb == TestBoundary::Verb::ready) package_ = boundary->package;
      boundary->package = package_;
      boundaries.push_back(std::move(*boundary));
    }
  } else if (signal.channel == Channel::pytest_environment) {
    if (!has_adapter_) pytest_.parse(signal.text, enclosing, boundaries);
  } else {
    if (!has_adapter_) read(signal, tid, program, boundaries);
    for (const std::string_view phrase : runtime_of(program).heap_limit_phrases)
      at_heap_limit_ = at_heap_limit_ || contains(signal.text, phrase);
  }
  if (signal.malloc_heap.state != MallocHeap::State::not_read && runtime_of(program).programs.empty()) {
    for (TestBoundary& boundary : boundaries) malloc_.add_to(boundary, signal);
  }
  if (std::ranges::count(boundaries, TestBoundary::Verb::end, &TestBoundary::verb) > 0)
    at_heap_limit_ = false;
  return boundaries;
}

void BoundaryDecoder::read(const Boundary& signal, int tid, const Program& program,
                           std::vector<TestBoundary>& boundaries) {
  if (!parsers_) {
    parsers_.emplace();
    for (const Runner& runner : known_runners()) {
      if (auto parser = runner.parser ? runner.parser(program) : nullptr)
        parsers_->push_back({&runner, std::move(parser), runner.package ? runner.package(program) : ""});
    }
  }
  for (const auto& [runner, parser, package] : *parsers_) {
    const std::size_t first = boundaries.size();
    parser->parse(signal, tid, boundaries);
    for (TestBoundary& boundary : std::span(boundaries).subspan(first)) {
      boundary.runner = runner->name;
      boundary.unchecked = runner->unchecked_by_parser;
      boundary.package = package;
    }
  }
}

std::vector<TestBoundary> BoundaryDecoder::decode(const Ending& ending) {
  std::vector<TestBoundary> boundaries;
  if (ending.kind != EndingKind::exited) return boundaries;
  pytest_.parse_exit(boundaries);
  if (parsers_) {
    for (const auto& each : *parsers_) each.parser->parse_exit(boundaries);
  }
  return boundaries;
}

}  // namespace leakwatch
