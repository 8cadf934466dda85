#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/stack.h"
#include "symbolize/image.h"
#include "symbolize/native/binary.h"

namespace leakwatch {

// .gopclntab, as Go 1.18 and later write it. `go test` strips its binaries of symbols and DWARF, but the
// runtime needs this table, so it stays. Addresses are the linker's.
struct GoTable {
  std::string_view bytes;
  Address text_start = 0;
  Address function_data = 0;  // where the lists of inlined calls are; 0 if that is not known
  Memory program;
};

// Borrows `binary`.
std::optional<GoTable> go_table_of(const Binary& binary);

// The calls that were inlined at an address, innermost first, and then the function around them.
std::vector<Frame> go_frames(const GoTable& table, Address address);

}  // namespace leakwatch
