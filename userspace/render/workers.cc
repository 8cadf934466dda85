#include "render/workers.h"

#include <fmt/core.h>

#include <algorithm>

#include "judge/findings/workers.h"
#include "model/text.h"
#include "render/phrases.h"

namespace leakwatch {
namespace {

constexpr std::size_t kOverlappingTestsNamed = 3;
constexpr std::size_t kWorkersListed = 16;
constexpr std::size_t kLongestOverlappingName = 80;

}  // namespace

std::string describe_workers(const Run& run) {
  if (!run.parallelism) return {};
  const std::string fit = describe_fit(*run.parallelism);
  return fmt::format("{} at once, of up to {} each{}{}", count_of(run.parallelism->workers, "worker"),
                     format_size(run.parallelism->largest_worker_bytes), fit.empty() ? "" : "; ", fit);
}

std::string describe_overlap(const Report& report) {
  std::vector<const Worker*> busy;
  for (const Worker& worker : report.workers) {
    if (!worker.tests_at_run_peak.empty()) busy.push_back(&worker);
  }
  if (busy.size() < 2) return {};
  std::ranges::stable_sort(busy, std::greater(), &Worker::bytes_at_run_peak);
  std::vector<std::string> items;
  for (std::size_t i = 0; i < std::min(busy.size(), kOverlappingTestsNamed); ++i) {
    items.push_back(fmt::format("{} ({})",
                                shorten(busy[i]->tests_at_run_peak.front(), kLongestOverlappingName),
                                format_size(busy[i]->bytes_at_run_peak.value_or(0))));
  }
  if (busy.size() > items.size()) items.push_back(fmt::format("{} more", busy.size() - items.size()));
  return fmt::format("At the peak: {}.", joined_with_and(items));
}

void add_workers(Document& document, const Report& report) {
  if (report.workers.empty()) return;
  Table table{.columns = {"Peak", "At the run's peak", "Worker", "Running then"}};
  for (const Worker& worker : report.workers) {
    if (table.rows.size() == kWorkersListed) break;
    table.rows.push_back({size_cell(worker.peak_bytes),
                          worker.bytes_at_run_peak ? size_cell(*worker.bytes_at_run_peak) : Cell{},
                          {fmt::format("{} (pid {})", literal(base_name(worker.program), 60), worker.pid)},
                          {some_names(worker.tests_at_run_peak, 2)}});
  }
  document.blocks.emplace_back(Heading{"Workers"});
  document.blocks.emplace_back(Paragraph{printable(describe_workers(report.run)) + "."});
  document.add_table("", table);
}

}  // namespace leakwatch
