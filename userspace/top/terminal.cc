#include "top/terminal.h"

#include <langinfo.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>

#include <climits>
#include <clocale>
#include <csignal>
#include <cwchar>

#define NCURSES_NOMACROS  // they have names such as erase and move
#include <curses.h>

namespace leakwatch {
namespace {

constexpr int kEscapeDelayMs = 50;
constexpr short kDefaultColour = -1;

struct StyleAttributes {
  short foreground;
  short background;
  attr_t with_colour;
  attr_t without_colour;
};

// In the order of TerminalStyle.
const std::array<StyleAttributes, 10> kStyleAttributes{{
    {kDefaultColour, kDefaultColour, A_NORMAL, A_NORMAL},
    {kDefaultColour, kDefaultColour, A_DIM, A_NORMAL},
    {kDefaultColour, kDefaultColour, A_BOLD, A_BOLD},
    {COLOR_CYAN, kDefaultColour, A_NORMAL, A_BOLD},
    {COLOR_GREEN, kDefaultColour, A_NORMAL, A_NORMAL},
    {COLOR_YELLOW, kDefaultColour, A_NORMAL, A_NORMAL},
    {COLOR_RED, kDefaultColour, A_BOLD, A_BOLD},
    {COLOR_WHITE, COLOR_RED, A_BOLD, A_REVERSE | A_BOLD},
    {COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_UNDERLINE},
    {COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE},
}};

bool start_colours() {
  if (!has_colors() || start_color() != OK || use_default_colors() != OK) return false;
  for (std::size_t style = 0; style < kStyleAttributes.size(); ++style)
    init_pair(static_cast<short>(style + 1), kStyleAttributes[style].foreground,
              kStyleAttributes[style].background);
  return true;
}

// Not safe in a handler by the letter, but the program is lost by then, and the shell need not be.
void restore_and_crash(int signal) {
  endwin();  // NOLINT(bugprone-signal-handler)
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

Fd catch_terminal_signals() {
  for (const int signal : {SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL}) std::signal(signal, restore_and_crash);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

std::optional<Keystroke> key_of_code(wint_t code) {
  switch (code) {
    case KEY_UP: return SpecialKey::up;
    case KEY_DOWN: return SpecialKey::down;
    case KEY_LEFT: return SpecialKey::left;
    case KEY_RIGHT: return SpecialKey::right;
    case KEY_PPAGE: return SpecialKey::page_up;
    case KEY_NPAGE: return SpecialKey::page_down;
    case KEY_HOME: return SpecialKey::home;
    case KEY_END: return SpecialKey::end;
    case KEY_ENTER: return SpecialKey::enter;
    case KEY_BACKSPACE: return SpecialKey::backspace;
    case KEY_F(1): return "?";
    case KEY_F(10): return "q";
    default: return std::nullopt;
  }
}

std::optional<Keystroke> key_of_letter(wint_t letter) {
  constexpr wint_t kControlL = 12;
  constexpr wint_t kEscape = 27;
  constexpr wint_t kDelete = 127;
  if (letter == '\n' || letter == '\r') return SpecialKey::enter;
  if (letter == '\t') return SpecialKey::tab;
  if (letter == '\b' || letter == kDelete) return SpecialKey::backspace;
  if (letter == kEscape) return SpecialKey::escape;
  if (letter == kControlL) clearok(curscr, true);
  std::string text(MB_LEN_MAX, '\0');
  std::mbstate_t shift{};
  const std::size_t bytes = std::wcrtomb(text.data(), static_cast<wchar_t>(letter), &shift);
  if (letter < ' ' || bytes > text.size()) return std::nullopt;
  return text.substr(0, bytes);
}

}  // namespace

bool adopt_locale() {
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) == "UTF-8") return true;
  std::setlocale(LC_CTYPE, "C");  // other encodings are modules, which the self-contained program cannot load
  return false;
}

Result<std::unique_ptr<Terminal>> Terminal::open(bool colour) {
  SCREEN* curses = newterm(nullptr, stdout, stdin);
  // A type that this host has no entry for is nearly always a newer relative of xterm.
  if (!curses) curses = newterm("xterm", stdout, stdin);
  if (!curses) return fail("cannot use this terminal", "set TERM, or use `leakwatch top --once`");
  std::unique_ptr<Terminal> terminal(new Terminal(curses, catch_terminal_signals()));
  cbreak();
  noecho();
  nodelay(stdscr, true);
  keypad(stdscr, true);
  set_escdelay(kEscapeDelayMs);
  curs_set(0);
  terminal->colour_ = colour && start_colours();
  return terminal;
}

Terminal::~Terminal() {
  endwin();
  delscreen(curses_);
}

ScreenSize Terminal::size() const { return {COLS, LINES}; }

void Terminal::draw(const std::vector<ScreenLine>& lines) const {
  werase(stdscr);
  for (int row = 0; row < std::ssize(lines); ++row) {
    wmove(stdscr, row, 0);
    for (const Stroke& stroke : lines[row]) {
      const auto style = static_cast<short>(stroke.style);
      const StyleAttributes& attributes = kStyleAttributes.at(style);
      wattr_set(stdscr, colour_ ? attributes.with_colour : attributes.without_colour, colour_ ? style + 1 : 0,
                nullptr);
      waddstr(stdscr, stroke.text.c_str());
    }
  }
  wrefresh(stdscr);
}

std::optional<Keystroke> Terminal::take_key() {
  wint_t read = 0;
  for (int kind = wget_wch(stdscr, &read); kind != ERR; kind = wget_wch(stdscr, &read)) {
    if (auto key = kind == KEY_CODE_YES ? key_of_code(read) : key_of_letter(read)) return key;
  }
  return std::nullopt;
}

std::optional<int> Terminal::take_signal() {
  signalfd_siginfo caught{};
  if (read(signals_.get(), &caught, sizeof caught) != sizeof caught) return std::nullopt;
  if (caught.ssi_signo != SIGWINCH) return caught.ssi_signo;
  winsize window{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0) resizeterm(window.ws_row, window.ws_col);
  clearok(curscr, true);
  return std::nullopt;
}

}  // namespace leakwatch
