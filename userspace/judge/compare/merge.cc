#include "judge/compare/merge.h"

#include <algorithm>
#include <map>

#include "model/mode.h"

namespace leakwatch {
namespace {

template <typename T>
void move_to_end(std::vector<T>& all, std::vector<T>& more) {
  std::ranges::move(more, std::back_inserter(all));
}

void delay_report(Report& report, double seconds, int tests_before) {
  // A report may come from a file, and have any number there.
  const auto is_test = [&](int index) { return index >= 0 && index < std::ssize(report.tests); };
  std::erase_if(report.leftovers, [&](const TestLeftover& left) { return !is_test(left.test); });
  for (Point& point : report.timeline) point.seconds += seconds;
  for (Process& process : report.processes) process.start_seconds += seconds;
  for (Container& container : report.containers) {
    container.start_seconds += seconds;
    if (container.oom_killed_seconds) *container.oom_killed_seconds += seconds;
    for (Point& point : container.timeline) point.seconds += seconds;
  }
  for (TestLeftover& left : report.leftovers) {
    left.test += tests_before;
    if (left.first_seconds) *left.first_seconds += seconds;
    if (left.last_seconds) *left.last_seconds += seconds;
  }
  for (Test& test : report.tests) {
    test.start_seconds += seconds;
    test.parent =
        test.parent && is_test(*test.parent) ? std::optional(*test.parent + tests_before) : std::nullopt;
    for (Point& point : test.timeline) point.seconds += seconds;
  }
}

// A point holds from the one before it, so each is a step up there and a step down at its own time.
class TimelineSum {
 public:
  void add(const std::vector<Point>& timeline, double start_seconds) {
    for (const Point& point : timeline) {
      steps_[start_seconds].bytes += point.bytes;
      steps_[start_seconds].handles += point.handles;
      steps_[point.seconds].bytes -= point.bytes;
      steps_[point.seconds].handles -= point.handles;
      start_seconds = point.seconds;
    }
  }

  std::vector<Point> points() const {
    std::vector<Point> points;
    Point level;
    for (const auto& [seconds, step] : steps_) {
      if (seconds > 0) points.push_back({seconds, level.bytes, level.handles});
      level.bytes += step.bytes;
      level.handles += step.handles;
    }
    return points;
  }

 private:
  std::map<double, Point> steps_;
};

// A step that ran no test, such as a build, says nothing against a job whose other steps did.
Verdict worse_verdict(Verdict a, Verdict b) {
  if (a == Verdict::no_tests || b == Verdict::no_tests) return a == Verdict::no_tests ? b : a;
  return std::min(a, b);
}

void absorb_run(Run& whole, Run& part) {
  whole.id += "+" + part.id;
  whole.command += "; " + part.command;
  whole.verdict = worse_verdict(whole.verdict, part.verdict);
  whole.peak_bytes = std::max(whole.peak_bytes, part.peak_bytes);
  whole.peak_handles = std::max(whole.peak_handles, part.peak_handles);
  whole.seconds = std::max(whole.seconds, part.started_at - whole.started_at + part.seconds);
  whole.events_lost += part.events_lost;
  whole.test_count += part.test_count;
  whole.stand_in_count += part.stand_in_count;
  whole.finding_count += part.finding_count;
  whole.partial = whole.partial || part.partial;
  if (part.mode == kBasicMode) whole.mode = part.mode;
  std::erase_if(whole.checked_kinds, [&](const std::string& kind) {
    return part.mode == kBasicMode && std::ranges::count(part.checked_kinds, kind) == 0;
  });
  whole.live = whole.live || part.live;
  if (whole.exit_status.value_or(0) == 0) whole.exit_status = part.exit_status;
  for (const auto& [cause, count] : part.losses) whole.losses[cause] += count;
  move_to_end(whole.gaps, part.gaps);
  for (const std::string& sentence : part.unchecked) {
    if (std::ranges::count(whole.unchecked, sentence) == 0) whole.unchecked.push_back(sentence);
  }
  for (const RunnerView& runner : part.runners) {
    if (std::ranges::count(whole.runners, runner.name, &RunnerView::name) == 0)
      whole.runners.push_back(runner);
  }
}

// Shards may run on different hosts, so their workers do not add up. The tightest shard speaks for the job.
void keep_tighter_workers(Report& whole, Report& part) {
  const auto spare_places = [](const Report& report) {
    const auto& parallelism = report.run.parallelism;
    const bool is_known = parallelism && parallelism->fit;
    return std::tuple(!parallelism, !is_known,
                      is_known ? std::int64_t{*parallelism->fit} - parallelism->workers : 0);
  };
  if (spare_places(whole) <= spare_places(part)) return;
  whole.run.parallelism = part.run.parallelism;
  whole.workers = std::move(part.workers);
}

}  // namespace

Report merge_reports(std::vector<Report> reports) {
  if (reports.size() == 1) return std::move(reports.front());
  std::ranges::stable_sort(reports, {}, [](const Report& report) { return report.run.started_at; });
  Report whole = std::move(reports.front());
  TimelineSum sum;
  sum.add(whole.timeline, 0);
  for (auto part = reports.begin() + 1; part != reports.end(); ++part) {
    const double delay = part->run.started_at - whole.run.started_at;
    delay_report(*part, delay, static_cast<int>(whole.tests.size()));
    sum.add(part->timeline, delay);
    absorb_run(whole.run, part->run);
    keep_tighter_workers(whole, *part);
    move_to_end(whole.tests, part->tests);
    move_to_end(whole.findings, part->findings);
    move_to_end(whole.processes, part->processes);
    move_to_end(whole.files, part->files);
    move_to_end(whole.containers, part->containers);
    move_to_end(whole.leftovers, part->leftovers);
    move_to_end(whole.shared_memory, part->shared_memory);
    std::erase_if(whole.unused_allowances, [&](const std::string& allowance) {
      return std::ranges::count(part->unused_allowances, allowance) == 0;
    });
  }
  whole.timeline = sum.points();
  for (const Point& point : whole.timeline) {
    whole.run.peak_bytes = std::max(whole.run.peak_bytes, point.bytes);
    whole.run.peak_handles = std::max(whole.run.peak_handles, point.handles);
  }
  std::ranges::stable_sort(whole.findings, std::greater(), &Finding::severity);
  return whole;
}

}  // namespace leakwatch
