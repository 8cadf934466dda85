#pragma once

#include "correlate/run_state.h"

namespace leakwatch {

// Plays the probes' part for one process: it holds memory and descriptors, and reports them as they would.
class ScriptedRun {
 public:
  static constexpr int kPid = 100;

  ScriptedRun() { send(Adopted{{.program = {.path = "/bin/suite"}}}); }

  template <typename What>
  void send(What what, int pid = kPid, int tid = 0) {
    state.apply({now_ += 1ms, 1, pid, tid != 0 ? tid : pid, std::move(what)});
  }

  void mark(const std::string& text, int tid = kPid) {
    send(Boundary{.levels = {bytes_, bytes_},
                  .caller_pid = kPid,
                  .text = "1/" + text,
                  .release_under_way = is_releasing},
         kPid, tid);
  }

  template <typename Body>
  void test(const std::string& name, Body body) {
    mark("begin/" + name);
    body();
    mark("end/" + name);
  }

  // Returns the block's address. Growth is sampled once for each MiB, however it is split up.
  std::uint64_t take(Bytes bytes, int tid = kPid) {
    const std::uint64_t address = std::exchange(next_address_, next_address_ + bytes);
    for (Bytes offset = kMiB - unsampled_ - 1; offset < bytes; offset += kMiB)
      send(MemoryTaken{address + offset, kMiB}, kPid, tid);
    unsampled_ = (unsampled_ + bytes) % kMiB;
    move(bytes);
    return address;
  }

  void free(std::uint64_t address, Bytes bytes) {
    move(-bytes);
    send(MemoryRemapped{address, static_cast<std::uint64_t>(bytes)});
  }

  void move(Bytes change) {
    bytes_ += change;
    send(LevelsMoved{{bytes_, bytes_}});
  }

  void open(int fd, int tid = kPid) { send(HandleSeen{fd, {"file", "/data/log"}}, kPid, tid); }
  void exit(int status) { send(Exited{.levels = {bytes_}, .ending = {EndingKind::exited, status}}); }
  void wait(Nanos time) { now_ += time; }

  Facts facts() const { return state.facts(now_); }
  Test test_named(const std::string& name) const {
    const auto tests = facts().report.tests;
    return *std::ranges::find(tests, name, &Test::name);
  }

  RunState state{Run{}, 0s};
  bool is_releasing = false;

 private:
  Nanos now_{};
  Bytes bytes_ = 0;
  Bytes unsampled_ = 0;
  std::uint64_t next_address_ = 1 << 20;
};

}  // namespace leakwatch
