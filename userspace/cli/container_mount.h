#pragma once

#include <string>

#include "model/result.h"

namespace leakwatch {

// Fills the folder that jobs mount into their containers with this program, the adapters and the variables
// that load them. Returns where in it the agent is to listen.
Result<std::string> prepare_container_mount(const std::string& folder);

}  // namespace leakwatch
