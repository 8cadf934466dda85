#pragma once

#include <string>
#include <vector>

#include "judge/findings/groups.h"
#include "render/document/document.h"

namespace leakwatch {

struct SummaryColours {
  bool enabled = false;

  std::string operator()(Tone tone, std::string_view text) const;
  std::string bold(std::string_view text) const { return styled("1", text); }
  std::string dim(std::string_view text) const { return styled("2", text); }
  std::string styled(std::string_view style, std::string_view text) const;
};

// The less essential lines are left out where a summary has no room for them.
enum class Detail { essential, useful, optional };

struct SummaryLine {
  Detail detail = Detail::essential;
  std::string text;
};

// One cause in a summary: what it left, where, and in which tests. A note has all that on one line.
std::vector<SummaryLine> summary_entry(const FindingGroup& group, std::string_view directory,
                                       const SummaryColours& paint);

}  // namespace leakwatch
