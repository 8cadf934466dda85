#pragma once

#include <variant>

#include "top/state.h"

namespace leakwatch {

enum class SpecialKey { up, down, left, right, page_up, page_down, home, end, enter, escape, tab, backspace };

// One of those, or a letter in UTF-8.
using Keystroke = std::variant<SpecialKey, std::string>;

// What a key asks of the world outside the view.
struct BackgroundTask {
  enum class Kind { quit, save_stacks, stop_run, load_past, earlier_incident, later_incident };

  Kind kind = Kind::quit;
  std::string subject;  // the run to act on, or the incident to step from
  double time = 0;      // the moment to load
};

// `page_rows` is how far Page Up and Page Down go.
std::optional<BackgroundTask> press(TopState& state, const Keystroke& key, int page_rows);

}  // namespace leakwatch
