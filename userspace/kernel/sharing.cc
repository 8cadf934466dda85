#include "kernel/sharing.h"

#include <fmt/core.h>

#include <map>

#include "kernel/files.h"
#include "model/text.h"

namespace leakwatch {

std::optional<SharingMeasured> measure_sharing(int pid) {
  const auto text = read_file(fmt::format("/proc/{}/smaps_rollup", pid), 64 * kKiB);
  return text ? parse_smaps_rollup(*text) : std::nullopt;
}

std::optional<SharingMeasured> parse_smaps_rollup(std::string_view text) {
  std::map<std::string_view, Bytes> sizes;
  for (const std::string_view line : split(text, '\n')) {
    const auto words = split(line, ' ');
    if (words.size() == 3)
      sizes[words[0]] =
          std::clamp<Bytes>(parse_integer<Bytes>(words[1]).value_or(0), 0, kLargestFigure / kKiB) * kKiB;
  }
  if (!sizes.contains("Anonymous:")) return std::nullopt;
  // A page shared by two or more adds at most half of itself to the proportional size.
  const Bytes shared_at_most = 2 * (sizes["Anonymous:"] - sizes["Pss_Anon:"]);
  const Bytes shared = std::min(sizes["Shared_Dirty:"] + sizes["Shared_Clean:"], shared_at_most);
  const Bytes swapped = std::min(sizes["Swap:"], 2 * (sizes["Swap:"] - sizes["SwapPss:"]));
  return SharingMeasured{std::min(shared, sizes["Anonymous:"]) + swapped, sizes["Pss_Shmem:"]};
}

}  // namespace leakwatch
