#include "top/keys.h"

#include <algorithm>

#include "top/past.h"
#include "top/rows.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestFilter = 200;
constexpr double kShortStepSeconds = 1;
constexpr double kLongStepSeconds = 60;
constexpr int kAllTheWay = 1 << 24;

bool is(const Keystroke& key, SpecialKey special) { return key == Keystroke(special); }

// 0 for anything but an ASCII letter or sign.
char letter_of(const Keystroke& key) {
  const auto* text = std::get_if<std::string>(&key);
  return text && text->size() == 1 ? text->front() : '\0';
}

template <typename Enum>
Enum cycled(Enum value, int step, Enum last) {
  const int count = static_cast<int>(last) + 1;
  return static_cast<Enum>((static_cast<int>(value) + step + count) % count);
}

void reset_cursor(TopState& state) {
  state.cursor_key.clear();
  state.cursor_index = 0;
}

std::optional<TreeRow> row_at_cursor(const TopState& state) {
  const auto rows = tree_rows(state);
  return rows.empty() ? std::nullopt : std::optional(rows[cursor_among(rows, state)]);
}

void type_in_filter(TopState& state, const Keystroke& key) {
  std::string& filter = state.filter;
  if (const auto* text = std::get_if<std::string>(&key); text && filter.size() < kLongestFilter)
    filter += *text;
  if (is(key, SpecialKey::backspace)) {
    while (!filter.empty() && (filter.back() & 0xc0) == 0x80) filter.pop_back();
    if (!filter.empty()) filter.pop_back();
  }
  if (is(key, SpecialKey::escape)) filter.clear();
  if (is(key, SpecialKey::escape) || is(key, SpecialKey::enter)) state.prompt = Prompt::none;
  reset_cursor(state);
}

void scroll_detail(TopState& state, int step) {
  const auto& snapshot = state.shown().snapshot;
  if (!snapshot || !snapshot->detail || state.list == DetailList::all) return;
  const FocusDetail& detail = *snapshot->detail;
  const auto length = state.list == DetailList::kept      ? detail.kept.size()
                      : state.list == DetailList::handles ? detail.handles.size()
                                                          : detail.processes.size();
  state.list_offset = std::max(std::min(state.list_offset + step, static_cast<int>(length) - 1), 0);
}

// At the top the cursor follows no row, so that it is on whichever is worst.
void move_cursor(TopState& state, int step) {
  if (state.opened) return scroll_detail(state, step);
  const auto rows = tree_rows(state);
  if (rows.empty()) return;
  state.cursor_index = std::clamp(cursor_among(rows, state) + step, 0, static_cast<int>(rows.size()) - 1);
  state.cursor_key = state.cursor_index == 0 ? "" : rows[state.cursor_index].key;
}

void open_row(TopState& state) {
  const auto row = state.opened ? std::nullopt : row_at_cursor(state);
  if (!row || !row->run) return;
  state.opened = LiveFocus{row->run->id, row->test ? std::optional(row->test->index) : std::nullopt};
  state.list = DetailList::all;
  if (state.past) show_past(state);
}

void toggle_fold(TopState& state) {
  const auto row = state.opened ? std::nullopt : row_at_cursor(state);
  if (row && row->folded.has_value() && !state.toggled.erase(row->key)) state.toggled.insert(row->key);
}

void go_live(TopState& state) {
  state.past.reset();
  state.held.reset();
}

void go_back(TopState& state) {
  if (state.opened) return state.opened.reset();
  if (!state.filter.empty()) return state.filter.clear();
  go_live(state);
}

void toggle_pause(TopState& state) {
  if (state.held) return go_live(state);
  state.held = state.live;
}

std::optional<BackgroundTask> travel(TopState& state, double seconds) {
  if (!state.past && (seconds > 0 || !state.shown().snapshot)) return std::nullopt;
  if (!state.past) state.past = Past{state.shown().snapshot->time};
  const double time = state.past->time += seconds;
  if (state.live.snapshot && time >= state.live.snapshot->time) {
    go_live(state);
    return std::nullopt;
  }
  show_past(state);
  if (is_loaded(*state.past)) return std::nullopt;
  return BackgroundTask{.kind = BackgroundTask::Kind::load_past, .time = time};
}

std::string incident_shown(const TopState& state) {
  return state.past && state.past->incident ? state.past->incident->id : "";
}

// The run that an action is for. If there is none, the message says why.
std::optional<std::string> run_to_act_on(TopState& state) {
  const auto row = row_at_cursor(state);
  if (state.past) {
    state.message = "This is the past. Press l for the present.";
  } else if (state.opened) {
    return state.opened->run;
  } else if (row && row->run) {
    return row->run->id;
  } else {
    state.message = "Move to a run first.";
  }
  return std::nullopt;
}

std::optional<BackgroundTask> press_special(TopState& state, SpecialKey key, int page_rows) {
  switch (key) {
    case SpecialKey::up: move_cursor(state, -1); break;
    case SpecialKey::down: move_cursor(state, 1); break;
    case SpecialKey::page_up: move_cursor(state, -page_rows); break;
    case SpecialKey::page_down: move_cursor(state, page_rows); break;
    case SpecialKey::home: move_cursor(state, -kAllTheWay); break;
    case SpecialKey::end: move_cursor(state, kAllTheWay); break;
    case SpecialKey::left: return travel(state, -kShortStepSeconds);
    case SpecialKey::right: return travel(state, kShortStepSeconds);
    case SpecialKey::enter: open_row(state); break;
    case SpecialKey::escape:
    case SpecialKey::backspace: go_back(state); break;
    case SpecialKey::tab:
      state.list = cycled(state.list, 1, DetailList::processes);
      state.list_offset = 0;
      break;
  }
  return std::nullopt;
}

std::optional<BackgroundTask> press_letter(TopState& state, char letter) {
  switch (letter) {
    case 'q': return BackgroundTask{BackgroundTask::Kind::quit};
    case 'h':
    case '?': state.prompt = Prompt::help; break;
    case 'k': move_cursor(state, -1); break;
    case 'j': move_cursor(state, 1); break;
    case 's':
    case 'S':
      state.sort = cycled(state.sort, letter == 's' ? 1 : -1, SortKey::name);
      reset_cursor(state);
      break;
    case '/':
      state.opened.reset();
      state.prompt = Prompt::filter;
      break;
    case ' ': toggle_fold(state); break;
    case '-':
    case '+':
      state.fold_all = letter == '-';
      state.toggled.clear();
      break;
    case 'p': toggle_pause(state); break;
    case 'l': go_live(state); break;
    case '[': return travel(state, -kLongStepSeconds);
    case ']': return travel(state, kLongStepSeconds);
    case 'i': return BackgroundTask{BackgroundTask::Kind::earlier_incident, incident_shown(state)};
    case 'I': return BackgroundTask{BackgroundTask::Kind::later_incident, incident_shown(state)};
    case 'd':
      if (auto run = run_to_act_on(state))
        return BackgroundTask{BackgroundTask::Kind::save_stacks, std::move(*run)};
      break;
    case 'x':
      // The run is fixed now: the rows may change places before the answer.
      state.run_to_stop = run_to_act_on(state).value_or("");
      if (!state.run_to_stop.empty()) state.prompt = Prompt::confirm_stop;
      break;
    default: break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<BackgroundTask> press(TopState& state, const Keystroke& key, int page_rows) {
  state.message.clear();
  if (state.prompt == Prompt::filter) {
    type_in_filter(state, key);
    return std::nullopt;
  }
  const Prompt answered = std::exchange(state.prompt, Prompt::none);
  if (answered == Prompt::confirm_stop && letter_of(key) == 'y')
    return BackgroundTask{BackgroundTask::Kind::stop_run, state.run_to_stop};
  if (answered != Prompt::none) return std::nullopt;
  if (const auto* special = std::get_if<SpecialKey>(&key)) return press_special(state, *special, page_rows);
  return press_letter(state, letter_of(key));
}

}  // namespace leakwatch
