#pragma once

#include <memory>

#include "model/fd.h"
#include "model/result.h"
#include "top/keys.h"
#include "top/screen.h"

struct screen;

namespace leakwatch {

// Takes up the user's locale for text, and tells whether it is UTF-8.
bool adopt_locale();

// The terminal, through ncursesw. It is restored when this ends, and on a crash.
class Terminal {
 public:
  static Result<std::unique_ptr<Terminal>> open(bool colour);
  Terminal(const Terminal&) = delete;
  ~Terminal();

  ScreenSize size() const;
  void draw(const std::vector<ScreenLine>& lines) const;

  // The next key that waits, if any does.
  std::optional<Keystroke> take_key();

  // Readable when the window has changed, or the program is told to end.
  int signals_fd() const { return signals_.get(); }

  // Deals with such a signal. Returns it, if it ends the program.
  std::optional<int> take_signal();

 private:
  Terminal(screen* curses, Fd signals) : curses_(curses), signals_(std::move(signals)) {}

  screen* curses_;
  Fd signals_;
  bool colour_ = false;
};

}  // namespace leakwatch
