#include "store/checkpoints.h"

#include "codec/report.h"
#include "codec/run_settings.h"
#include "model/run_events.h"
#include "store/runs.h"
#include "store/stored_json.h"
#include "store/test_rows.h"

namespace leakwatch {

LEAKWATCH_DEFINE_JSON(Checkpoint, report, settings, root_pid, root_born_ns, is_recorded);

Result<> save_checkpoint(Database& database, const Checkpoint& checkpoint) {
  const Report& report = checkpoint.report;
  const std::string text = dump(Checkpoint{without_tests(report), checkpoint.settings, checkpoint.root_pid,
                                           checkpoint.root_born_ns, checkpoint.is_recorded});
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

namespace {

Result<std::vector<Checkpoint>> load_checkpoints(Database& database) {
  std::vector<Checkpoint> checkpoints;
  const auto take = [&](const Row& row) {
    return decode_stored<Checkpoint>(row.text(1)).and_then([&](Checkpoint read) {
      return load_tests(database, "checkpoint_tests", row.integer(0),
                        checkpoints.emplace_back(std::move(read)).report);
    });
  };
  return database.run("SELECT number, checkpoint FROM checkpoints ORDER BY started_at", {}, take).map([&] {
    return std::move(checkpoints);
  });
}

Result<std::vector<std::string>> stopped_without_checkpoint(Database& database, const std::string& boot_id) {
  std::vector<std::string> ids;
  const auto take = [&](const Row& row) -> Result<> {
    ids.emplace_back(row.text(0));
    return {};
  };
  return database
      .run(
          "SELECT id FROM runs WHERE instr(run, ?1) AND run ->> '$.gaps[#-1]' = ?1 AND run ->> 'boot_id' = ?2"
          " AND id NOT IN (SELECT id FROM checkpoints)",
          {std::string_view(kAgentStoppedGap), boot_id}, take)
      .map([&] { return std::move(ids); });
}

}  // namespace

Result<std::vector<Checkpoint>> load_interrupted_runs(Database& database, const std::string& boot_id,
                                                      const RunSettings& fallback) {
  auto interrupted = load_checkpoints(database);
  const auto stopped = stopped_without_checkpoint(database, boot_id);
  if (!interrupted || !stopped) return fail(interrupted ? stopped.error() : interrupted.error());
  for (const std::string& id : *stopped) {
    auto report = load_report(database, kAdmin, id);
    if (!report || report->processes.empty()) continue;
    const Process root = report->processes.front();  // they are in the order that they joined
    interrupted->push_back({std::move(*report), fallback, root.pid, root.born_ns});
  }
  return interrupted;
}

}  // namespace leakwatch
