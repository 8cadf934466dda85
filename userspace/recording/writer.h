#pragma once

#include <deque>

#include "model/event.h"

namespace leakwatch {

// Each of these is a piece of a recording that stands by itself, so a file that ends after any of them
// is readable.

std::string recording_header();
// Pass each event through redacted() first.
std::string recorded_events(std::deque<Event> events);
std::string recording_end();

}  // namespace leakwatch
