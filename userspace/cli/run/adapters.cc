#include "cli/run/adapters.h"

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

#include "kernel/files.h"

namespace leakwatch {

UnpackedAdapters::~UnpackedAdapters() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

Result<std::vector<Variable>> UnpackedAdapters::unpack() {
  std::error_code error;
  const std::filesystem::path temporary = std::filesystem::temp_directory_path(error);
  std::string folder = std::filesystem::absolute(error ? "/tmp" : temporary) / "leakwatch-XXXXXX";
  if (!mkdtemp(folder.data())) {
    return fail(fail_errno("cannot unpack the adapters in " + folder).value().message,
                "set TMPDIR to a folder that you can write, or add --no-inject");
  }
  folder_ = folder;
  chmod(folder.c_str(), 0755);  // a suite may change user

  for (const EmbeddedFile& file : adapter_files()) {
    const auto path = std::filesystem::path(folder) / file.path;
    std::filesystem::create_directories(path.parent_path(), error);
    if (const auto written = write_file(path, file.content); !written) return fail(written.error());
  }
  return injected_variables(folder, std::getenv);
}

}  // namespace leakwatch
