#include "recording/redaction.h"

#include <algorithm>

#include "model/text.h"
#include "runners/runtime.h"
#include "settings/job.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestRecordedArgument = 400;  // as much as a report shows of a whole command

void redact(Program& program) {
  static const std::vector<std::string_view> wanted = runner_signals().variables;
  program.arguments = mask_secrets(program.arguments);
  for (std::string& argument : program.arguments) argument = shorten(argument, kLongestRecordedArgument);
  // The probes compare only the start of a variable's name.
  std::erase_if(program.variables, [](std::string_view entry) {
    return std::ranges::count(wanted, entry.substr(0, entry.find('='))) == 0;
  });
}

// Which bytes of a write say something of tests: the phrases that the probes look for, and in an
// announcement, the rest of the runner's line.
std::vector<bool> meaningful_bytes(std::string_view text, bool is_announcement) {
  std::vector<bool> kept(text.size());
  const auto keep_each = [&](std::string_view phrase, bool with_its_line) {
    for (auto at = text.find(phrase); at != std::string_view::npos; at = text.find(phrase, at + 1)) {
      const std::size_t after = at + phrase.size();
      const std::size_t end = with_its_line ? std::min(text.find('\n', after), text.size()) : after;
      std::fill(kept.begin() + at, kept.begin() + end, true);
    }
  };
  for (const Runtime& runtime : known_runtimes()) {
    for (const std::string_view phrase : runtime.heap_limit_phrases) keep_each(phrase, false);
    for (const Runner& runner : runtime.runners) {
      for (const std::string_view phrase : runner.phrases) keep_each(phrase, is_announcement);
    }
  }
  return kept;
}

// Every other word becomes "x". Parsers go by spacing, by rules such as "[-----]" and by "tests", so those
// stay.
std::string redacted_output(std::string_view text, bool is_announcement) {
  const std::vector<bool> kept = meaningful_bytes(text, is_announcement);
  const auto is_in_word = [&](std::size_t at) {
    return !kept[at] && static_cast<unsigned char>(text[at]) > ' ';
  };
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at + 1;
    while (is_in_word(at) && end < text.size() && is_in_word(end)) ++end;
    const std::string_view piece = text.substr(at, end - at);
    const bool is_harmless =
        piece.find_first_not_of("[]-=") == std::string_view::npos || piece == "test" || piece == "tests";
    out += is_in_word(at) && !is_harmless ? "x" : piece;
    at = end;
  }
  return out;
}

}  // namespace

Event redacted(Event event, bool is_announcement) {
  if (auto* executed = std::get_if<Executed>(&event.what)) redact(executed->program);
  if (auto* adopted = std::get_if<Adopted>(&event.what)) redact(adopted->program);
  if (auto* kill = std::get_if<MemoryKill>(&event.what))
    *kill = {.victim = {kill->victim.pid}, .by_daemon = kill->by_daemon};
  if (auto* boundary = std::get_if<Boundary>(&event.what); boundary && boundary->channel == Channel::output)
    boundary->text = redacted_output(boundary->text, is_announcement);
  return event;
}

}  // namespace leakwatch
