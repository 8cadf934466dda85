#pragma once

#include "correlate/port_ledger.h"
#include "engine/run/evidence.h"

namespace leakwatch {

// The probes' name for the records of files and ports that gave way. No leak of another kind can hide in
// them.
inline constexpr const char* kDetailLoss = "detail_dropped";

// What is known of one run's files and disks.
class DiskRecord {
 public:
  void add(const DiskFilled& reading);
  void add(const FilesLeft& batch);

  const std::vector<DiskFilled>& filled() const { return filled_; }
  const std::vector<MeasuredFile>& left() const { return left_; }
  std::int64_t unfollowed() const { return unfollowed_; }

 private:
  std::vector<DiskFilled> filled_;
  std::vector<MeasuredFile> left_;
  std::size_t shares_ = 0;
  std::int64_t unfollowed_ = 0;
};

// Adds the findings of ports, files and full disks. Call it while the evidence has only this run's own tests.
void add_ports_and_disks(RunEvidence& evidence, const PortLedger& ports, const DiskRecord& disks);

}  // namespace leakwatch
