#pragma once

#include <optional>
#include <string_view>

#include "model/stack.h"
#include "symbolize/image.h"

namespace leakwatch {

// Names an address from .gopclntab, as Go 1.18 and later write it. `go test` strips its binaries of
// symbols and DWARF, but the runtime needs this table, so it stays.
std::optional<Frame> go_frame(std::string_view table, Address text_start, Address address);

}  // namespace leakwatch
