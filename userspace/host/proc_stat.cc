#include "host/proc_stat.h"

#include <unistd.h>

#include <charconv>

#include "model/text.h"

namespace leakwatch {
namespace {

// As proc(5) numbers them.
enum StatField {
  kParentField = 4,
  kSessionField = 6,
  kFlagsField = 9,
  kMinorFaultsField = 10,
  kChildFaultsField = 11,
  kMajorFaultsField = 12,
  kUserTicksField = 14,
  kSystemTicksField = 15,
  kThreadsField = 20,
  kStartTicksField = 22,
  kMappedBytesField = 23,
  kResidentPagesField = 24,
  kCodeStartField = 26,
  kCodeEndField = 27,
  kStackStartField = 28,
  kWaitStatusField = 52,
};

constexpr std::uint64_t kFlagExiting = 0x4;
constexpr std::uint64_t kFlagForkedOnly = 0x40;

std::uint64_t nanoseconds_of(std::uint64_t ticks) {
  static const std::uint64_t tick_ns = Nanos(1s).count() / sysconf(_SC_CLK_TCK);
  return ticks * tick_ns;
}

}  // namespace

std::optional<ProcStat> parse_stat(std::string_view text) {
  const auto title_start = text.find('(');
  const auto title_end = text.rfind(") ");  // the title may hold spaces and brackets
  if (title_end == std::string_view::npos || title_start > title_end) return std::nullopt;

  // It is read at every boundary, so it is not split into a list first. A negative field stays 0.
  std::array<std::uint64_t, kWaitStatusField + 1> fields{};
  std::size_t number = kParentField;
  for (auto space = text.find(' ', title_end + 2); space != std::string_view::npos && number < fields.size();
       space = text.find(' ', space + 1)) {
    std::from_chars(text.data() + space + 1, text.data() + text.size(), fields[number++]);
  }
  if (number <= kStackStartField) return std::nullopt;

  return ProcStat{.title = repair_utf8(text.substr(title_start + 1, title_end - title_start - 1)),
                  .state = text[title_end + 2],
                  .parent_pid = static_cast<int>(fields[kParentField]),
                  .session = static_cast<int>(fields[kSessionField]),
                  .is_exiting = (fields[kFlagsField] & kFlagExiting) != 0,
                  .forked_only = (fields[kFlagsField] & kFlagForkedOnly) != 0,
                  .minor_faults = static_cast<std::int64_t>(fields[kMinorFaultsField]),
                  .major_faults = static_cast<std::int64_t>(fields[kMajorFaultsField]),
                  .faults_of_children = fields[kChildFaultsField],
                  .cpu = Nanos(nanoseconds_of(fields[kUserTicksField] + fields[kSystemTicksField])),
                  .threads = static_cast<int>(fields[kThreadsField]),
                  .born_ns = nanoseconds_of(fields[kStartTicksField]),
                  .mapped_bytes = fields[kMappedBytesField],
                  .resident_pages = fields[kResidentPagesField],
                  .layout = {fields[kCodeStartField], fields[kCodeEndField], fields[kStackStartField]},
                  .wait_status = static_cast<int>(fields[kWaitStatusField])};
}

}  // namespace leakwatch
