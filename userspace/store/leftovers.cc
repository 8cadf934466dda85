#include "store/leftovers.h"

#include "codec/report.h"
#include "model/paths.h"
#include "store/runs.h"
#include "store/stored_json.h"

namespace leakwatch {
namespace {

// A run with no exit status is live, or went on after its agent had stopped.
constexpr std::string_view kLeftovers = R"sql(
SELECT id, started_at, detail, ifnull(run ->> '$.job.container', '') FROM runs
WHERE (? OR uid = ?) AND ? IN ('', id) AND run ->> 'boot_id' = ?
  AND run ->> 'exit_status' IS NOT NULL AND NOT run ->> 'live'
  AND (instr(detail, '"running"') OR instr(detail, '"shared_memory":[{') OR instr(detail, '"files":[{'))
ORDER BY started_at DESC
)sql";

// A temporary place may be in tmpfs.
void drop_listed_twice(Report& report) {
  std::set<std::string_view> paths;
  for (const LeftFile& file : report.files) paths.insert(file.path);
  std::erase_if(report.shared_memory, [&](const SharedMemory& object) {
    return paths.contains(object.path) || is_below_any(object.path, paths);
  });
}

}  // namespace

LEAKWATCH_DEFINE_JSON(RunLeftovers, run, started_at, processes, shared_memory, files, containers, ran_in);

Result<std::vector<RunLeftovers>> list_leftovers(Database& database, const Viewer& viewer,
                                                 const std::string& boot_id, const std::string& run_id) {
  const Result<Run> only = run_id.empty() ? Run{} : find_run(database, viewer, run_id);
  if (!only) return fail(only.error());
  std::vector<RunLeftovers> leftovers;
  const auto take = [&](const Row& row) {
    return decode_stored<Report>(row.text(2)).map([&](Report detail) {
      std::erase_if(detail.processes,
                    [](const Process& process) { return process.ending.kind != EndingKind::running; });
      drop_listed_twice(detail);
      std::erase_if(detail.containers, [](const Container& container) { return !container.is_left(); });
      for (Container& container : detail.containers) container.timeline.clear();
      leftovers.push_back({std::string(row.text(0)), row.real(1), std::move(detail.processes),
                           std::move(detail.shared_memory), std::move(detail.files),
                           std::move(detail.containers), std::string(row.text(3))});
    });
  };
  return database
      .run(kLeftovers, {std::int64_t{may_read_all(viewer)}, std::int64_t{viewer.uid}, only->id, boot_id},
           take)
      .map([&] { return std::move(leftovers); });
}

}  // namespace leakwatch
