#pragma once

#include <optional>
#include <string_view>

#include "model/event.h"

namespace leakwatch {

// Each is absent where the record turns out not to be about a container.
std::optional<Event::What> decode_container_request(std::string_view bytes);
std::optional<Event::What> decode_cgroup_change(std::string_view bytes);

PeerConnected decode_peer(std::uint64_t address_and_port);

}  // namespace leakwatch
