#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/units.h"

// Without probes, a marker is sent over a Unix stream socket as "TID FD PATH" and a NUL. The watcher answers
// with one byte when it has looked at the process. docs/basic-mode.md is the reference.
namespace leakwatch {

inline constexpr const char* kMarkerSocketVariable = "LEAKWATCH_MARKER_SOCKET";

// A sender that has had no answer for so long sends no more.
inline constexpr Nanos kPatienceForWatcher = 10s;

struct MarkerMessage {
  int tid = 0;       // of the thread that sent it; 0 if it does not know
  int fd = -1;       // the sender's end of the socket, which is no leak
  std::string text;  // the path after "/dev/null/leakwatch/"; empty if it only asks for a look

  std::string_view verb() const;
  bool has_option(std::string_view option) const;
  std::string_view value_of(std::string_view option) const;
};

std::optional<MarkerMessage> parse_marker_message(std::string_view message);

}  // namespace leakwatch
