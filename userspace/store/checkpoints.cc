#include "store/checkpoints.h"

#include "codec/json.h"
#include "codec/report.h"
#include "codec/run_settings.h"

namespace leakwatch {

LEAKWATCH_DEFINE_JSON(Checkpoint, report, settings, root_pid, root_born_ns);

Result<> save_checkpoint(Database& database, const Checkpoint& checkpoint) {
  const Run& run = checkpoint.report.run;
  return database.run("INSERT OR REPLACE INTO checkpoints (id, started_at, checkpoint) VALUES (?, ?, ?)",
                      {run.id, run.started_at, dump(checkpoint)});
}

Result<std::vector<Checkpoint>> load_checkpoints(Database& database) {
  std::vector<Checkpoint> checkpoints;
  const auto take = [&](const Row& row) {
    return decode_text<Checkpoint>(row.text(0)).map([&](Checkpoint read) {
      checkpoints.push_back(std::move(read));
    });
  };
  return database.run("SELECT checkpoint FROM checkpoints ORDER BY started_at", {}, take).map([&] {
    return std::move(checkpoints);
  });
}

}  // namespace leakwatch
