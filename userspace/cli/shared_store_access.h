#pragma once

#include <CLI/CLI.hpp>
#include <type_traits>

#include "shared_store/reader.h"
#include "shared_store/uploader.h"

// How a command reaches the shared store. It does so with its own user's rights, and never the service's.
namespace leakwatch {

// Without a service, or with one that has no shared store, the location is empty.
UploadStatus service_upload_status();

// The first that names one: the variable, the project's settings, the service, the host's settings.
Result<std::optional<StoreLocation>> find_shared_store();

void add_shared_flag(CLI::App& command, bool& shared);

Result<StoreLocation> required_shared_store();
Result<SharedStoreReader> open_shared_reader(const StoreLocation& location);
Error in_shared_store(const StoreLocation& location, const Error& error);

// `read` takes the reader and returns a Result.
template <typename Read>
std::invoke_result_t<Read&, SharedStoreReader&> read_shared_store(Read read) {
  return required_shared_store().and_then([&](const StoreLocation& location) {
    return open_shared_reader(location)
        .and_then([&](SharedStoreReader reader) { return read(reader); })
        .map_error([&](const Error& error) { return in_shared_store(location, error); });
  });
}

}  // namespace leakwatch
