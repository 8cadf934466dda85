#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "model/fd.h"
#include "model/text.h"
#include "settings/settings.h"

namespace leakwatch {
namespace {

namespace fs = std::filesystem;

struct ProjectTree {
  ProjectTree() {
    std::string name = fs::temp_directory_path() / "leakwatch-XXXXXX";
    top = mkdtemp(name.data());
    fs::create_directories(top / "repo/tests");
  }
  ~ProjectTree() {
    std::error_code ignored;
    fs::remove_all(top, ignored);
  }

  Result<RunSettings> as_agent(uid_t user, const char* root = ".") const {
    const Fd directory(open((top / "repo/tests").c_str(), O_PATH));
    const Fd root_directory(open((top / root).c_str(), O_PATH));
    return load_project_settings(Workplace{directory.get(), root_directory.get(), user});
  }

  fs::path top;
};

}  // namespace

TEST_CASE_FIXTURE(ProjectTree, "the project's file is looked for up to the top of the repository") {
  std::ofstream(top / ".leakwatch.yaml") << "guards: {max_handles: 1}";
  CHECK(load_project_settings(top / "repo/tests").value().guards.max_handles == 1);
  CHECK_FALSE(as_agent(getuid(), "repo").value().guards.max_handles);
  fs::create_directory(top / "repo/.git");
  CHECK_FALSE(load_project_settings(top / "repo/tests").value().guards.max_handles);
  std::ofstream(top / "repo/.leakwatch.yaml") << "guards: {max_handles: 2}";
  CHECK(load_project_settings(top / "repo/tests").value().guards.max_handles == 2);
}

TEST_CASE_FIXTURE(ProjectTree, "the agent reads no link, no pipe and no private file for a user") {
  const fs::path file = top / "repo/.leakwatch.yaml";
  std::ofstream(top / "other") << "guards: {max_handles: 3}";
  fs::create_symlink(top / "other", file);
  CHECK(load_project_settings(top / "repo").value().guards.max_handles == 3);
  CHECK(contains(as_agent(getuid()).error().message, "is not a regular file"));

  fs::remove(file);
  mkfifo(file.c_str(), 0644);
  CHECK(contains(as_agent(getuid()).error().message, "is not a regular file"));

  fs::rename(top / "other", file);
  chmod(file.c_str(), 0600);
  CHECK(as_agent(getuid()).value().guards.max_handles == 3);
  CHECK(as_agent(getuid() + 1).error().code == EACCES);
}

TEST_CASE("a host file that was asked for must exist") {
  CHECK(load_host_settings("/nonexistent.yaml").error().message ==
        "cannot read /nonexistent.yaml: No such file or directory");
}

TEST_CASE_FIXTURE(ProjectTree, "the project's file may end in .yml, but not stand beside its twin") {
  std::ofstream(top / "repo/.leakwatch.yml") << "guards: {max_handles: 3}";
  CHECK(load_project_settings(top / "repo/tests")->guards.max_handles == 3);
  std::ofstream(top / "repo/.leakwatch.yaml") << "guards: {max_handles: 4}";
  CHECK(contains(load_project_settings(top / "repo/tests").error().message, "has a twin"));
}

}  // namespace leakwatch
