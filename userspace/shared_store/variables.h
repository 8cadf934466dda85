#pragma once

#include <map>
#include <optional>
#include <string>

#include "settings/store_location.h"

// The environment's part in reaching a shared store.
namespace leakwatch {

inline constexpr const char* kSharedStoreVariable = "LEAKWATCH_SHARED_STORE";

using StoreVariables = std::map<std::string, std::string>;

// Those that are set, of the store's own, AWS's, and those for proxies and certificates. Some are secret.
StoreVariables shared_store_variables();

// Puts those of them into the environment that are of that kind. Call it before there are threads.
void adopt_shared_store_variables(const StoreVariables& variables);

// The variable's store, or else the one from the settings, if either names one.
Result<std::optional<StoreLocation>> chosen_shared_store(const std::string& from_settings);

// With *** for the secret key and the session token, should a test's name or a path hold them.
std::string without_credentials(std::string text);

}  // namespace leakwatch
