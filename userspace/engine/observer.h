#pragma once

#include "engine/run/watched_run.h"

namespace leakwatch {

// A part that follows events and time. Every call comes on the agent's loop, and must not block.
class Observer {
 public:
  virtual ~Observer() = default;

  // `run` is null for an event of no run. Otherwise it has the event already.
  virtual void on_event(const Event& /*event*/, const WatchedRun* /*run*/) {}

  // Ten times a second while a run is open or some observer is busy, else once a second.
  virtual void on_tick(Nanos /*now*/) {}
  virtual bool is_busy() const { return false; }

  // The last moment to publish an event for the run.
  virtual void on_run_ending(const WatchedRun& /*run*/) {}
  virtual void on_run_judged(const Report& /*report*/) {}

  virtual void on_settings_changed() {}
  // The agent is about to end. What is given to the store now is still written.
  virtual void on_stop() {}
};

// Passes each call on, in the order in which the observers were added.
class Observers : public Observer {
 public:
  void add(Observer& observer) { all_.push_back(&observer); }

  void on_event(const Event& event, const WatchedRun* run) override { call(&Observer::on_event, event, run); }
  void on_tick(Nanos now) override { call(&Observer::on_tick, now); }
  bool is_busy() const override { return std::ranges::any_of(all_, &Observer::is_busy); }
  void on_run_ending(const WatchedRun& run) override { call(&Observer::on_run_ending, run); }
  void on_run_judged(const Report& report) override { call(&Observer::on_run_judged, report); }
  void on_settings_changed() override { call(&Observer::on_settings_changed); }
  void on_stop() override { call(&Observer::on_stop); }

 private:
  template <typename Method, typename... Arguments>
  void call(Method method, const Arguments&... arguments) {
    for (Observer* observer : all_) (observer->*method)(arguments...);
  }

  std::vector<Observer*> all_;
};

}  // namespace leakwatch
