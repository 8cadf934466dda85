#include "store/leftovers.h"

#include "codec/json.h"
#include "codec/report.h"
#include "store/runs.h"

namespace leakwatch {
namespace {

// A run with no exit status is live, or went on after its agent had stopped.
constexpr std::string_view kLeftovers = R"sql(
SELECT runs.id, process.value FROM runs, json_each(detail, '$.processes') AS process
WHERE (? OR uid = ?) AND ? IN ('', runs.id) AND run ->> 'boot_id' = ?
  AND run ->> 'exit_status' IS NOT NULL AND NOT run ->> 'live'
  AND instr(detail, '"running"') AND process.value ->> '$.ending.kind' = 'running'
ORDER BY started_at DESC, process.key
)sql";

}  // namespace

LEAKWATCH_DEFINE_JSON(Leftover, run, process);

Result<std::vector<Leftover>> list_leftovers(Database& database, const Viewer& viewer,
                                             const std::string& boot_id, const std::string& run_id) {
  const Result<Run> only = run_id.empty() ? Run{} : find_run(database, viewer, run_id);
  if (!only) return fail(only.error());
  std::vector<Leftover> leftovers;
  const auto take = [&](const Row& row) {
    return decode_text<Process>(row.text(1)).map([&](Process process) {
      leftovers.push_back({std::string(row.text(0)), std::move(process)});
    });
  };
  return database
      .run(kLeftovers, {std::int64_t{viewer.sees_all}, std::int64_t{viewer.uid}, only->id, boot_id}, take)
      .map([&] { return std::move(leftovers); });
}

}  // namespace leakwatch
