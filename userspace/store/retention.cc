#include "store/retention.h"

namespace leakwatch {
namespace {

Result<Bytes> used_bytes(Database& database) {
  return database.integer(
      "SELECT (page_count - freelist_count) * page_size "
      "FROM pragma_page_count, pragma_freelist_count, pragma_page_size");
}

// One commit each, so that it needs little room on a disk that is nearly full.
Result<> drop_oldest_until_fits(Database& database, Bytes max_bytes) {
  constexpr const char* kDropOldest =
      "DELETE FROM runs WHERE number = (SELECT number FROM runs ORDER BY started_at LIMIT 1) "
      "AND EXISTS (SELECT 1 FROM runs LIMIT 1 OFFSET 1) RETURNING 1";
  while (true) {
    const auto dropped = used_bytes(database).and_then([&](Bytes used) -> Result<std::int64_t> {
      return used > max_bytes ? database.integer(kDropOldest) : 0;
    });
    if (dropped.value_or(0) == 0) return dropped.map([](std::int64_t) {});
  }
}

Result<> shrink_file(Database& database) {
  return database.integer("PRAGMA freelist_count").and_then([&](std::int64_t free_pages) {
    return free_pages == 0 ? Result<>()
                           : database.run_script("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint");
  });
}

}  // namespace

Result<Bytes> prune_store(Database& database, const StoreSettings& limits, double now) {
  return database.run("DELETE FROM runs WHERE started_at < ?", {now - limits.max_age_seconds})
      .and_then([&] { return drop_oldest_until_fits(database, limits.max_bytes); })
      .and_then([&] { return shrink_file(database); })
      .and_then([&] { return used_bytes(database); });
}

}  // namespace leakwatch
