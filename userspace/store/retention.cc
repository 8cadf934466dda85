#include "store/retention.h"

#include <fmt/core.h>

#include <array>

namespace leakwatch {
namespace {

// In the order that they give way.
constexpr std::array kPrunedTables{"runs"};

Result<Bytes> used_bytes(Database& database) {
  return database.integer(
      "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, "
      "pragma_page_size");
}

Result<> drop_oldest_until_fits(Database& database, const char* table, Bytes max_bytes) {
  const std::string drop_oldest = fmt::format(
      "DELETE FROM {0} WHERE id = (SELECT id FROM {0} ORDER BY started_at LIMIT 1) "
      "AND id != (SELECT id FROM {0} ORDER BY started_at DESC LIMIT 1) RETURNING 1",
      table);
  while (true) {
    const auto dropped = used_bytes(database).and_then([&](Bytes used) -> Result<std::int64_t> {
      return used > max_bytes ? database.integer(drop_oldest) : 0;
    });
    if (dropped.value_or(0) == 0) return dropped.map([](std::int64_t) {});
  }
}

}  // namespace

Result<Bytes> prune_store(Database& database, const StoreSettings& limits, double now) {
  Result<> pruned;
  for (const char* table : kPrunedTables) {
    const std::string drop_old = fmt::format("DELETE FROM {} WHERE started_at < ?", table);
    if (pruned) pruned = database.run(drop_old, {now - limits.max_age_seconds});
  }
  for (const char* table : kPrunedTables) {
    if (pruned) pruned = drop_oldest_until_fits(database, table, limits.max_bytes);
  }
  return pruned.and_then([&] { return database.integer("PRAGMA freelist_count"); })
      .and_then([&](std::int64_t free_pages) {
        return free_pages == 0 ? Result<>()
                               : database.run_script("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint");
      })
      .and_then([&] { return used_bytes(database); });
}

}  // namespace leakwatch
