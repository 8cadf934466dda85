#include "cli/left_file_states.h"

#include <fcntl.h>

#include <algorithm>

#include "host/left_files.h"
#include "kernel/machine.h"
#include "model/paths.h"

namespace leakwatch {
namespace {

bool has_path_within(const std::set<std::string>& paths, const std::string& folder) {
  const auto below = paths.lower_bound(folder + "/");
  return paths.contains(folder) || (below != paths.end() && is_within(*below, folder));
}

// A folder stays for the sake of anything in it that has to.
void spare_enclosing_folders(std::vector<PresentFile>& files) {
  std::set<std::string> staying;
  for (const PresentFile& present : files) {
    if (present.state != PresentFile::State::left) staying.insert(present.file->path);
  }
  for (PresentFile& present : files) {
    if (present.state == PresentFile::State::left && has_path_within(staying, present.file->path))
      present.state = PresentFile::State::shared;
  }
}

}  // namespace

std::vector<PresentFile> find_left_files(const std::vector<RunLeftovers>& runs, bool remove) {
  using State = PresentFile::State;
  if (std::ranges::all_of(runs, [](const RunLeftovers& run) { return run.files.empty(); })) return {};
  const Fd root(open("/", O_PATH | O_CLOEXEC));
  const double checked_at = unix_now();
  const std::set<std::string> in_use = paths_in_use();
  std::set<std::string_view> listed;  // the latest run to have made a path comes first
  std::vector<PresentFile> files;
  for (const RunLeftovers& run : runs) {
    for (const LeftFile& file : run.files) {
      if (!listed.insert(file.path).second) continue;
      const LeftFileState state = state_of_left_file(root.get(), file);
      if (state == LeftFileState::gone) continue;
      const bool is_used = state == LeftFileState::used || has_path_within(in_use, file.path);
      files.push_back({&run, &file,
                       file.allowed  ? State::allowed
                       : file.shared ? State::shared
                       : is_used     ? State::used
                                     : State::left});
    }
  }
  spare_enclosing_folders(files);
  // Only now, since removing one changes the folder that it was in.
  for (PresentFile& present : files) {
    if (remove && present.state == State::left && remove_left_file(root.get(), *present.file, checked_at))
      present.state = State::removed;
  }
  return files;
}

}  // namespace leakwatch
