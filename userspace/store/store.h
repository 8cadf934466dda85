#pragma once

#include <string>

#include "model/access.h"
#include "store/database.h"

namespace leakwatch {

// LEAKWATCH_STATE_DIR; else /var/lib/leakwatch for root, and a folder under XDG_STATE_HOME for others.
std::string default_state_directory();

std::string store_path(const std::string& directory);

// Creates the store, or migrates it. One from a newer version is refused untouched.
Result<Database> open_store(const std::string& directory);

// One in memory, with the tables and nothing in them.
Result<Database> open_empty_store();

// Never changes the store, which may be a copy from another machine. A missing one reads as empty.
Result<Database> open_store_to_read(const std::string& directory);

}  // namespace leakwatch
