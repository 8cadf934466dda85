#include "correlate/file_table.h"

#include <doctest/doctest.h>

namespace leakwatch {
namespace {

MadeFile made_by(int test, const std::string& path, double time = 1) {
  return {.created = {path}, .born_before = time, .tests = {test}};
}

TEST_CASE("a file needs an entry unless it is in a folder of its own test") {
  FileTable table;
  for (const MadeFile& made :
       {made_by(0, "/tmp/a"), made_by(0, "/tmp/a/b/c"), made_by(1, "/tmp/a/d"), made_by(0, "/tmp/a/d/e")})
    table.add(made);
  CHECK(table.size() == 3);
}

TEST_CASE("a full table counts what it drops, and has room again once files have gone") {
  FileTable table;
  for (std::size_t n = 0; n < FileTable::kMaxEntries + 7; ++n) table.add(made_by(0, "/" + std::to_string(n)));
  CHECK(table.unfollowed() == 7);
  REQUIRE(table.is_worth_pruning());

  const std::vector<MadeFile> asked = table.entries();
  table.add(made_by(1, "/1", 2));
  table.forget_gone(asked, {made_by(0, "/0")});
  CHECK(table.size() == 2);
  CHECK(!table.is_worth_pruning());
}

}  // namespace
}  // namespace leakwatch
