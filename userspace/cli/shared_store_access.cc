#include "cli/shared_store_access.h"

#include <fmt/core.h>

#include "cli/output.h"
#include "codec/json.h"
#include "settings/settings.h"
#include "shared_store/variables.h"
#include "wire/address.h"
#include "wire/connection.h"

namespace leakwatch {

UploadStatus service_upload_status() {
  return Connection::open(default_socket_path())
      .and_then(
          [](Connection agent) { return agent.ask("shared_store", Json::object(), kJobBearsSilenceFor); })
      .and_then(decode_text<UploadStatus>)
      .value_or(UploadStatus());
}

Result<std::optional<StoreLocation>> find_shared_store() {
  if (auto from_variable = chosen_shared_store(""); !from_variable || *from_variable) return from_variable;
  const auto project = load_project_settings();
  if (!project) return fail(project.error());
  std::string location = project->shared_store;
  if (location.empty()) location = service_upload_status().location;
  // The host's file may be for root's eyes only.
  if (location.empty()) location = load_host_settings().value_or(HostSettings()).run.shared_store;
  return chosen_shared_store(location);
}

void add_shared_flag(CLI::App& command, bool& shared) {
  command.add_flag("--shared", shared,
                   fmt::format("Read the fleet's store, {}, and not this host's", kSharedStoreVariable));
}

Result<StoreLocation> required_shared_store() {
  return find_shared_store().and_then(
      [](const std::optional<StoreLocation>& location) -> Result<StoreLocation> {
        if (location) return *location;
        return fail(
            "no shared store is set",
            fmt::format("set {}, or shared_store in the settings, to a folder or to s3://BUCKET/PREFIX",
                        kSharedStoreVariable));
      });
}

Result<SharedStoreReader> open_shared_reader(const StoreLocation& location) {
  return open_object_store(location).map(
      [](std::unique_ptr<ObjectStore> store) { return SharedStoreReader(std::move(store), print_notice); });
}

Error in_shared_store(const StoreLocation& location, const Error& error) {
  return {fmt::format("the shared store {}: {}", location.spelled(), error.message), error.hint};
}

}  // namespace leakwatch
