#pragma once

#include <optional>
#include <string_view>

#include "bpf/records.h"
#include "model/event.h"

namespace leakwatch {

// One record from the ring, which must be aligned as the ring aligns it.
std::optional<Event> decode_record(std::string_view bytes);

CensusRow decode_census_row(const lw_census_row& row);

}  // namespace leakwatch
