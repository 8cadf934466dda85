#pragma once

#include <string_view>

#include "model/container_facts.h"

// Reads what engines say of containers. It is untrusted: what is malformed gives a profile with no name.
namespace leakwatch {

// From the answer to GET /containers/json.
ContainerProfile profile_in_listing(std::string_view listing, const std::string& id);

// From the containers.json of Podman's storage.
ContainerProfile profile_in_storage(std::string_view records, const std::string& id);

}  // namespace leakwatch
