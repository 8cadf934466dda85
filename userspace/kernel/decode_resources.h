#pragma once

#include <optional>
#include <string_view>

#include "model/event.h"

namespace leakwatch {

// An lw_file. Absent where its path is not whole.
std::optional<Event::What> decode_file_record(std::string_view bytes);

// An lw_port.
Event::What decode_port_record(std::string_view bytes);

}  // namespace leakwatch
