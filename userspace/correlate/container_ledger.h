#pragma once

#include "correlate/run_state.h"
#include "model/container_facts.h"

namespace leakwatch {

// The containers that one run started, and those whose kill it was told of.
class ContainerLedger {
 public:
  static constexpr std::size_t kMaxContainers = 5000;

  void on(const RunState& run, const Event& event, const ContainerStarted& started);
  void on(const RunState& run, const Event& event, const ContainerDescribed& described);
  void on(const RunState& run, const Event& event, const ContainerSampled& sampled);
  void on(const RunState& run, const Event& event, const ContainerEnded& ended);
  void on(const RunState& run, const Event& event, const ContainerKilled& killed);

  // Those that it started and that are running, as places in facts(). Their end_bytes are as of now.
  const std::set<std::size_t>& running() const { return running_; }
  const ContainerFacts& operator[](std::size_t place) const { return entries_[place].facts; }
  const ContainerFacts* find(const std::string& id) const;
  Bytes bytes() const { return bytes_; }

  // Each of them, that many seconds into the run.
  std::vector<ContainerFacts> facts(double seconds) const;
  // The most that the containers of each test held together.
  std::map<TestId, Bytes> peaks() const;
  std::int64_t unfollowed() const { return unfollowed_; }

 private:
  static constexpr std::size_t kPointsPerContainer = 100;

  struct Entry {
    ContainerFacts facts;
    PeakTimeline timeline{kPointsPerContainer};
    Bytes counted_bytes = 0;  // its part of the sums
  };
  struct TestSum {
    Bytes bytes = 0;
    Bytes peak_bytes = 0;
  };

  Entry* entry_of(const std::string& id);
  Entry* add(Container container);
  void set_bytes(const RunState& run, Entry& entry, Bytes bytes, double seconds);

  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> latest_;  // by id
  std::set<std::size_t> running_;
  std::map<TestId, TestSum> sums_;
  Bytes bytes_ = 0;
  std::int64_t unfollowed_ = 0;
};

}  // namespace leakwatch
