#pragma once

#include <optional>
#include <string>

#include "render/annotations.h"

namespace leakwatch {

// Where in the repository at `workspace` to show a finding of a run in `directory`: at its worst
// test, or else at the innermost frame of its stack that is the repository's own.
std::optional<SourcePlace> source_place_of(const Finding& finding, const std::string& directory,
                                           const std::string& workspace);

}  // namespace leakwatch
