#pragma once

#include <stop_token>

#include "model/container_facts.h"
#include "model/result.h"

// All that leakwatch asks of Docker and Podman. Both calls block.
namespace leakwatch {

// The name is empty if the engine is absent, too slow, or does not know the container.
ContainerProfile describe_container(const ContainerEngine& engine, const std::string& id,
                                    const std::stop_token& stop);

// Kills and removes it, with this process's own right to the engine. Its volumes stay.
Result<> remove_container(const ContainerEngine& engine, const std::string& id);

}  // namespace leakwatch
