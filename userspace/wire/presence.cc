#include "wire/presence.h"

#include "codec/json.h"

namespace leakwatch {

LEAKWATCH_DEFINE_JSON(PresenceRequest, processes, containers);
LEAKWATCH_DEFINE_JSON(Presence, pids, containers, is_confined, own_container);

}  // namespace leakwatch
