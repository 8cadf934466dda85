#include "cli/container_mount.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "cli/run/adapters.h"
#include "kernel/files.h"
#include "wire/address.h"

namespace leakwatch {
namespace {

// A job may be running the one that is there, so it is replaced and not overwritten.
Result<> copy_own_program(const std::string& target) {
  const std::string draft = target + "~";
  std::error_code error;
  std::filesystem::copy_file("/proc/self/exe", draft, std::filesystem::copy_options::overwrite_existing,
                             error);
  if (error || chmod(draft.c_str(), 0755) != 0 || rename(draft.c_str(), target.c_str()) != 0)
    return fail_errno("cannot write " + target, error ? error.value() : errno);
  return {};
}

// As `docker run --env-file` reads them, with the paths that they have in a container.
Result<> write_variables(const std::string& folder, const std::string& adapters) {
  const auto nothing_set = [](const char*) -> char* { return nullptr; };
  std::string text;
  const Injection injection = inject_adapters(adapters, nothing_set, {});
  for (const auto& [name, value] : injection.variables()) text += fmt::format("{}={}\n", name, value);
  for (auto at = text.find(folder); at != std::string::npos;
       at = text.find(folder, at + kMountInContainer.size()))
    text.replace(at, folder.size(), kMountInContainer);
  const std::string path = folder + "/env";
  return write_file(path, text).map([&] { chmod(path.c_str(), 0644); });
}

}  // namespace

Result<std::string> prepare_container_mount(const std::string& folder) {
  return install_adapters(folder + "/adapters")
      .and_then([&](const std::string& adapters) { return write_variables(folder, adapters); })
      .and_then([&] { return copy_own_program(folder + "/leakwatch"); })
      .map([&] { return folder + "/agent.sock"; });
}

}  // namespace leakwatch
