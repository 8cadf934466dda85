#include "symbolize/live/system_call.h"

#include "model/text.h"

namespace leakwatch {

std::optional<SystemCall> current_system_call(const ProcessDirectory& process, int tid) {
  // "NUMBER [0xARGUMENT × 6] 0xSP 0xIP", or "running"
  const std::string text = process.read(thread_file(tid, "syscall"));
  const auto words = split(trim(text), ' ');
  if (words.size() < 3) return std::nullopt;
  const auto hex = [&](std::size_t i) {
    return parse_integer<std::uint64_t>(words[i].substr(2), 16).value_or(0);
  };

  SystemCall call{
      parse_integer<long>(words[0]).value_or(-1), {}, hex(words.size() - 2), hex(words.size() - 1)};
  for (std::size_t i = 0; i < call.arguments.size() && i + 3 < words.size(); ++i)
    call.arguments[i] = hex(i + 1);
  return call;
}

}  // namespace leakwatch
