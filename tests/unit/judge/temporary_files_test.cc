#include "judge/findings/temporary_files.h"

#include <doctest/doctest.h>

namespace leakwatch {
namespace {

std::set<std::string> distinct_patterns(const std::vector<std::string_view>& paths) {
  const std::vector<std::string> patterns = file_patterns(paths);
  return {patterns.begin(), patterns.end()};
}

TEST_CASE("temporary files are those in temporary places, outside the checkout and caches") {
  TemporaryPlaces places;
  places.add("/tmp/job/scratch/");
  places.add("/runner/_temp");
  const auto is_temporary = [&](std::string_view path) {
    return places.is_temporary(path, "/tmp/job/src/build", false);
  };
  for (const char* path : {"/tmp/shop-store-XkPqzr", "/var/tmp/test.db", "/tmp/job/scratch/a",
                           "/runner/_temp/a", "/tmp/shop/case-a81fc3e2", "/tmp/shop-cache-a81fc3e2"})
    CHECK_MESSAGE(is_temporary(path), path);
  for (const char* path :
       {"/home/ci/tmpa81fc3e2", "/tmpfiles/a", "/tmp/job/src/tmpa81fc3e2", "/tmp/other/out.o",
        "/tmp/pytest-of-ci/pytest-3/tmpa81fc3e2", "/tmp/jest_rs/a81fc3e2", "/tmp/.cache/a81fc3e2", "/tmp"})
    CHECK_MESSAGE(!is_temporary(path), path);
  CHECK(!places.is_temporary("/tmp/report.xml", "/tmp", false));
}

TEST_CASE("the names of temporary files show which part of them varies") {
  using Patterns = std::set<std::string>;
  CHECK(distinct_patterns({"/tmp/store-abcdef", "/tmp/store-XkPqzr", "/tmp/store-a81fc3"}) ==
        Patterns{"/tmp/store-*"});
  CHECK(distinct_patterns({"/tmp/jobk3_x9abq.db", "/tmp/jobzzyyxxww.db"}) == Patterns{"/tmp/job*.db"});
  CHECK(distinct_patterns({"/tmp/TestSave123456789", "/tmp/TestSave4012345678"}) ==
        Patterns{"/tmp/TestSave*"});
  CHECK(distinct_patterns({"/tmp/store-XkPqzr"}) == Patterns{"/tmp/store-*"});
  CHECK(distinct_patterns({"/tmp/report.txt", "/tmp/output.txt"}).size() == 2);
}

}  // namespace
}  // namespace leakwatch
