#pragma once

#include <memory>
#include <ranges>

#include "engine/observer.h"
#include "engine/ports.h"
#include "model/access.h"
#include "model/source.h"

namespace leakwatch {

struct NewRun {
  Run description;       // the id, the host and the time are added where they are missing
  RunSettings settings;  // after the host has had its say
  Adoption root;         // its pid is 0 where the first process has ended already
  bool is_recorded = false;
  RunKey key = 0;                 // set only where the source began the run
  std::optional<Nanos> started;   // if that was not just now
  std::optional<Report> earlier;  // what the agent before had saved
};

// The open runs, and the one way by which an event reaches its run and the observers.
class RunTable {
 public:
  // Over all open runs. Each takes about 400 bytes of locked memory, besides its name.
  static constexpr std::size_t kMaxTestsInAll = 1'000'000;
  static constexpr std::ptrdiff_t kMaxRunsPerUser = 256;

  RunTable(ProcessTracker& tracker, Clock& clock, Machine& machine, Observer& observers,
           std::size_t max_tests = kMaxTestsInAll)
      : tracker_(tracker), clock_(clock), machine_(machine), observers_(observers), max_tests_(max_tests) {}

  Result<const WatchedRun*> begin(NewRun wanted);
  // Takes the run out of the table. Do not call it from Observer::on_event.
  std::unique_ptr<WatchedRun> end(RunKey key, std::string gap = {});

  // Publishes what the source has seen so far.
  void drain();
  void publish(const Event& event);
  void publish(const WatchedRun& run, Event::What what);
  // Brings the run's count of lost events up to date, and returns whether it has any.
  bool count_losses(const WatchedRun& run);

  const WatchedRun* find(RunKey key) const;
  const WatchedRun* find(std::string_view id) const;
  auto all() const {
    return open_ |
           std::views::transform([](const auto& entry) -> const WatchedRun& { return *entry.second; });
  }
  std::vector<const WatchedRun*> allowed_for(const Viewer& viewer, Action action) const;
  std::size_t size() const { return open_.size(); }
  bool empty() const { return open_.empty(); }

 private:
  Run completed(Run description);
  void publish_earlier(const WatchedRun& run, Report earlier);
  void note_departure(const Event& adoption);
  void bound_test_tables();

  ProcessTracker& tracker_;
  Clock& clock_;
  Machine& machine_;
  Observer& observers_;
  std::size_t max_tests_;
  std::map<RunKey, std::unique_ptr<WatchedRun>> open_;
  RunKey next_key_ = 1;
};

}  // namespace leakwatch
