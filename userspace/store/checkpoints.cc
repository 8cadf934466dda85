#include "store/checkpoints.h"

#include "codec/json.h"
#include "codec/report.h"
#include "codec/run_settings.h"
#include "store/test_rows.h"

namespace leakwatch {

LEAKWATCH_DEFINE_JSON(Checkpoint, report, settings, root_pid, root_born_ns);

Result<> save_checkpoint(Database& database, const Checkpoint& checkpoint) {
  const Report& report = checkpoint.report;
  const std::string text = dump(
      Checkpoint{without_tests(report), checkpoint.settings, checkpoint.root_pid, checkpoint.root_born_ns});
  return database.transaction([&] {
    return database.run("DELETE FROM checkpoints WHERE id = ?", {report.run.id})
        .and_then([&] {
          return database.integer(
              "INSERT INTO checkpoints (id, started_at, checkpoint) VALUES (?, ?, ?) RETURNING number",
              {report.run.id, report.run.started_at, text});
        })
        .and_then([&](std::int64_t number) {
          return insert_tests(database, "checkpoint_tests", number, report.tests);
        });
  });
}

Result<std::vector<Checkpoint>> load_checkpoints(Database& database) {
  std::vector<Checkpoint> checkpoints;
  const auto take = [&](const Row& row) {
    return decode_text<Checkpoint>(row.text(1)).and_then([&](Checkpoint read) {
      return load_tests(database, "checkpoint_tests", row.integer(0),
                        checkpoints.emplace_back(std::move(read)).report);
    });
  };
  return database.run("SELECT number, checkpoint FROM checkpoints ORDER BY started_at", {}, take).map([&] {
    return std::move(checkpoints);
  });
}

}  // namespace leakwatch
