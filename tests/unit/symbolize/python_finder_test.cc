#include <doctest/doctest.h>
#include <sys/stat.h>

#include <filesystem>

#include "symbolize/sampled/python_finder.h"

namespace leakwatch {
namespace {

TEST_CASE("an inspection that fails is told and tried again, and one that works is remembered") {
  const std::string path = std::filesystem::read_symlink("/proc/self/exe");
  struct stat status {};
  REQUIRE(stat(path.c_str(), &status) == 0);
  const MappedCode code{.file = std::make_shared<CodeFile>(path, status.st_ino)};

  int inspections = 0;
  PythonFinder finder([&](const Mapping&, Nanos) -> Result<PythonInspection> {
    if (++inspections <= 3) return fail("the symbolizer took more than 3.0 s");
    return PythonInspection{python_layout{}};
  });
  CHECK(!finder.layout_in(getpid(), code));
  CHECK(finder.layout_in(getpid(), code).value().has_value());
  CHECK(finder.layout_in(getpid(), code).value().has_value());
  CHECK(inspections == 4);
}

}  // namespace
}  // namespace leakwatch
