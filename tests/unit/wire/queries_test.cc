#include "wire/queries.h"

#include <doctest/doctest.h>

#include "codec/json.h"

namespace leakwatch {

TEST_CASE("a query's limit that is no count is refused") {
  Database database = open_empty_store().value();
  for (const char* op : {"runs", "history"}) {
    const Query& query = *std::ranges::find(queries(), op, &Query::op);
    for (const Json& limit : {Json(-2845506258.0), Json(-1), Json(1e30)}) {
      const auto answer = answer_query(query, database, kAdmin, {{"test", "a"}, {"limit", limit}});
      REQUIRE_FALSE(answer);
      CHECK(answer.error().message == "the request is malformed: " + limit.dump() + " is out of range");
    }
  }
}

}  // namespace leakwatch
