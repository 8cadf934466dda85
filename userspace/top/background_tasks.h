#pragma once

#include <functional>

#include "model/result.h"
#include "top/keys.h"

// What keys ask of the agent and the store. These calls block, and may be made on any thread.
namespace leakwatch {

using StateChange = std::function<void(TopState&)>;

Result<StateChange> run_background_task(const BackgroundTask& task, const std::string& socket_path);

// An id, the start of one, or empty for the latest.
Result<StateChange> open_incident(const std::string& id);

}  // namespace leakwatch
