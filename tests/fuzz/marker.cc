// A marker from anyone, and any name on its way through one.
#include "runners/marker.h"

#include "support/target.h"

void leakwatch::fuzz(std::string_view input) {
  if (const auto cue = parse_marker(input))
    expect(is_utf8(cue->name) && is_utf8(cue->runner), "a cue's text is UTF-8");

  const std::string path = marker_path("begin", input);
  const auto cue = parse_marker(std::string_view(path).substr(kMarkerPrefix.size()));
  expect(cue && path.find('\0') == path.npos, "every name makes a marker");
  expect(input.size() > kMaxNameBytes || cue->name == repair_utf8(input), "a name arrives unchanged");
}
