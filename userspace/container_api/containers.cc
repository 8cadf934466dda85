#include "container_api/containers.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "container_api/engine_socket.h"
#include "container_api/profiles.h"
#include "kernel/files.h"
#include "kernel/spawn.h"
#include "model/container_id.h"
#include "model/paths.h"

namespace leakwatch {
namespace {

constexpr Nanos kPatienceForListing = 2s;
constexpr Nanos kPatienceForRemoval = 60s;
constexpr Bytes kLargestStorageRecords = 4 * kMiB;

// A watched process names the path, so only a regular file of that process's own user is read.
std::string read_own_file(const std::string& path, unsigned uid) {
  const Fd place(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status {};
  if (!place || fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != uid)
    return {};
  return read_file(fmt::format("/proc/self/fd/{}", place.get()), kLargestStorageRecords).value_or("");
}

// The bundle is STORAGE/ID/userdata. Containers that `--rm` removes are listed apart from the others.
ContainerProfile describe_from_storage(const ContainerEngine& engine, const std::string& id) {
  const std::string_view storage = folder_of(folder_of(engine.bundle));
  ContainerProfile profile;
  for (const char* name : {"containers.json", "volatile-containers.json"}) {
    if (profile.name.empty())
      profile = profile_in_storage(read_own_file(fmt::format("{}/{}", storage, name), engine.uid), id);
  }
  return profile;
}

Result<> remove_by_command(const std::string& id) {
  return spawn({.words = {std::string(kPodmanCommand), "rm", "--force", "--time=0", id}})
      .and_then([](pid_t child) -> Result<> {
        int status = 0;
        if (waitpid(child, &status, 0) == child && status == 0) return {};
        return fail(fmt::format("podman rm ended with status {}", shell_status(status)));
      });
}

}  // namespace

// Unlike an inspection, a listing leaves out the container's environment, and takes none of its locks.
ContainerProfile describe_container(const ContainerEngine& engine, const std::string& id,
                                    const std::stop_token& stop) {
  if (engine.address.empty()) return {.is_complete = true};
  if (engine.address == kPodmanCommand) return describe_from_storage(engine, id);
  const auto reply = call_engine(
      engine, "GET", fmt::format("/containers/json?all=1&filters=%7B%22id%22:%5B%22{}%22%5D%7D", id),
      kPatienceForListing, stop);
  return reply ? profile_in_listing(reply->body, id) : ContainerProfile();
}

Result<> remove_container(const ContainerEngine& engine, const std::string& id) {
  if (!is_container_id(id)) return fail(fmt::format("'{}' is no container's id", printable(id)));
  if (engine.address == kPodmanCommand) return remove_by_command(id);
  return call_engine(engine, "DELETE", fmt::format("/containers/{}?force=1", id), kPatienceForRemoval)
      .and_then([](const EngineReply& reply) -> Result<> {
        if (reply.status / 100 == 2) return {};
        return fail(fmt::format("the container engine answered HTTP {}: {}", reply.status,
                                printable(shorten(repair_utf8(trim(reply.body)), 200))));
      });
}

}  // namespace leakwatch
