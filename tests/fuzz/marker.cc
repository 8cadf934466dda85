// A marker from anyone, and any name on its way through one.
#include "runners/marker.h"

#include "support/target.h"

void leakwatch::fuzz(std::string_view input) {
  if (const auto boundary = parse_marker(input))
    expect(is_utf8(boundary->name) && is_utf8(boundary->runner), "a boundary's text is UTF-8");
  if (const auto message = parse_adapter_message(input)) {
    expect(is_utf8(message->name) && is_utf8(message->text) && is_utf8(message->type), "a message is UTF-8");
    for (const Frame& frame : message->stack.frames)
      expect(is_utf8(frame.function) && is_utf8(frame.file), "a frame is UTF-8");
  }

  const std::string path = marker_path("begin", input);
  const auto boundary = parse_marker(std::string_view(path).substr(kMarkerPrefix.size()));
  expect(boundary && path.find('\0') == path.npos, "every name makes a marker");
  expect(input.size() > kMaxNameBytes || boundary->name == repair_utf8(input), "a name arrives unchanged");
}
