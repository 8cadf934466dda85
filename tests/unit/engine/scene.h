#pragma once

#include "../judge/memory_simulator.h"
#include "fake_host.h"
#include "judge/findings/origins.h"

namespace leakwatch {

// A real engine on a fake host of 1 GiB, where suites can be made to misbehave.
struct Scene {
  static constexpr unsigned kAlice = 1001;
  static constexpr unsigned kBob = 1002;

  explicit Scene(AgentRole role = AgentRole::service)
      : engine(role, {host, host, host, host, host, host, host, host, host, host}, settings, everyone) {
    everyone.add(engine.observers);
  }

  const WatchedRun& start_run(int pid, const RunSettings& wanted = {}, unsigned uid = kAlice,
                              const std::string& program = "/bin/suite") {
    host.processes.push_back({.pid = pid, .uid = uid, .program = program});
    const WatchedRun& run = *engine.runs.begin({{.command = "suite", .uid = uid}, wanted, {pid}}).value();
    engine.runs.drain();
    return run;
  }

  void send(int pid, Event::What what) {
    engine.runs.publish({host.time, host.find(pid)->run, pid, pid, std::move(what)});
  }
  void mark(int pid, const std::string& text) {
    send(pid, Boundary{.levels = levels[pid], .caller_pid = pid, .text = "1/" + text});
  }

  void fork(int parent, int child) {
    CensusRow row = *host.find(parent);
    row.pid = child;
    row.parent_pid = parent;
    row.memory_bytes = 0;
    host.processes.push_back(row);
    send(child, Forked{.parent_pid = parent, .parent_tid = parent});
  }

  void exit(int pid, Ending ending = {EndingKind::exited, 0}) {
    if (host.find(pid)->run != 0) send(pid, Exited{.levels = levels[pid], .ending = std::move(ending)});
    std::erase_if(host.processes, [&](const CensusRow& row) { return row.pid == pid; });
  }

  void grow(int pid, Bytes bytes) {
    CensusRow& row = *host.find(pid);
    row.memory_bytes = levels[pid].memory_bytes += bytes;
    if (row.run == 0) return;
    send(pid, MemoryTaken{static_cast<std::uint64_t>(row.memory_bytes), bytes, origin});
    send(pid, LevelsMoved{levels[pid]});
  }

  void open(int pid, int count) {
    levels[pid].handles += count;
    levels[pid].handle_limit = 1024;
    send(pid, LevelsMoved{levels[pid]});
  }

  // Ticks as the agent does, calling `each_tick` first.
  void pass(
      Nanos span, const std::function<void()>& each_tick = [] {}) {
    for (const Nanos end = host.time + span; host.time < end;) {
      host.time += 100ms;
      each_tick();
      engine.runs.drain();
      sample();
      everyone.on_tick(host.time);
      while (!host.timers.empty() && host.timers.begin()->first <= host.time)
        host.timers.extract(host.timers.begin()).mapped()();
    }
  }

  void sample() {
    const auto sample_of = [&](const SimulatedScope& scope,
                               const std::function<bool(const CensusRow&)>& counts) {
      Bytes held = scope.resident;
      for (const CensusRow& row : host.processes) held += counts(row) ? row.memory_bytes : 0;
      MemorySample memory = simulate_reclaim(scope, held);
      memory.time = host.time;
      return memory;
    };
    MemorySampled sampled{{sample_of({.capacity = kGiB, .resident = 100 * kMiB, .swap = kGiB},
                                     [](const CensusRow&) { return true; })},
                          std::vector<CgroupSample>()};
    if (limited_run != 0) {
      const auto is_inside = [&](const CensusRow& row) { return row.run == limited_run; };
      sampled.cgroups->push_back({"/job", sample_of({.capacity = 300 * kMiB}, is_inside), {limited_run}});
    }
    engine.runs.publish({.time = host.time, .what = std::move(sampled)});
  }

  Report finish(const WatchedRun& run) {
    Report report = judge_evidence(engine.runs.end(run.key())->evidence(host.time));
    attach_stacks(report, {});
    everyone.on_run_judged(report);
    return report;
  }

  FakeHost host;
  HostSettings settings;
  Observers everyone;
  Engine engine;
  std::map<int, Levels> levels;
  RunKey limited_run = 0;  // it is in a cgroup of 300 MiB
  OriginRef origin = std::make_shared<const Origin>(Origin{1});
};

using Names = std::vector<std::string>;

}  // namespace leakwatch
