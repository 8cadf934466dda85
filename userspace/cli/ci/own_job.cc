#include "cli/ci/own_job.h"

#include <unistd.h>

#include <filesystem>

#include "kernel/files.h"
#include "model/text.h"
#include "settings/job.h"

namespace leakwatch {
namespace {

// The files are read as they are: running git would obey the checkout's own configuration.
std::string git_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  return std::string(trim(read_file(path, 16 * kMiB).value_or("")));
}

std::string commit_at(const std::filesystem::path& git_folder, const std::string& reference) {
  const std::filesystem::path common = git_folder / git_file(git_folder / "commondir");
  if (std::string commit = git_file(common / reference); !commit.empty()) return commit;
  const std::string packed = git_file(common / "packed-refs");
  for (const std::string_view line : split(packed, '\n')) {
    if (line.ends_with(" " + reference)) return std::string(line.substr(0, line.find(' ')));
  }
  return {};
}

void describe_checkout(Job& job, const std::filesystem::path& top) {
  constexpr std::string_view kLink = "gitdir: ";  // of a worktree or a submodule
  constexpr std::string_view kOnBranch = "ref: refs/heads/";
  const std::string link = git_file(top / ".git");
  const std::filesystem::path git_folder =
      top / (link.starts_with(kLink) ? link.substr(kLink.size()) : ".git");
  std::string commit = git_file(git_folder / "HEAD");
  if (commit.starts_with(kOnBranch)) {
    const std::string branch = commit.substr(kOnBranch.size());
    job.branch = shorten(repair_utf8(branch), 200);
    commit = commit_at(git_folder, "refs/heads/" + branch);
  }
  const bool is_hash =
      commit.size() <= 64 && commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (is_hash) job.commit = commit;
  job.repository = repair_utf8(top.filename().string());
}

std::vector<std::string> own_environment() {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry; ++entry) environment.emplace_back(*entry);
  return environment;
}

}  // namespace

std::vector<std::string> own_job_ids() {
  std::vector<std::string> environment = own_environment();
  std::vector<std::string> ids{job_from_environment(environment).id};
  std::erase_if(environment,
                [](const std::string& entry) { return entry.starts_with("RUNNER_TRACKING_ID="); });
  if (std::string untracked = job_from_environment(environment).id; untracked != ids.front())
    ids.push_back(std::move(untracked));
  return ids;
}

Job own_job() {
  Job job = job_from_environment(own_environment());

  std::error_code ignored;
  auto folder = std::filesystem::current_path(ignored);
  while (folder.has_relative_path() && !std::filesystem::exists(folder / ".git", ignored))
    folder = folder.parent_path();
  if (job.system.empty() && folder.has_relative_path()) describe_checkout(job, folder);
  return with_container(job, read_file("/proc/self/cgroup", 64 * kKiB).value_or(""));
}

}  // namespace leakwatch
