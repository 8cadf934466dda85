#pragma once

#include <map>
#include <unordered_map>
#include <utility>

#include "model/event.h"
#include "model/live.h"

// Rates, from readings that are taken only while somebody watches.
namespace leakwatch {

// How fast one figure has moved over the last few seconds.
class Trend {
 public:
  void add(Nanos time, std::int64_t value);
  std::optional<std::int64_t> per_second() const;
  bool empty() const { return readings_.empty(); }

 private:
  std::vector<std::pair<Nanos, std::int64_t>> readings_;
};

// A trend for each row. One that a round of readings leaves out is forgotten.
class RowTrends {
 public:
  enum class Kind { run, worker, test, container };
  using Key = std::tuple<RunKey, Kind, int>;

  Trend& operator[](const Key& key);
  void end_round() { last_ = std::exchange(current_, {}); }

 private:
  std::map<Key, Trend> last_;
  std::map<Key, Trend> current_;
};

// The rates of every process on the host, between censuses.
class ProcessMeters {
 public:
  void observe(Nanos time, const std::vector<CensusRow>& census);

  // Everything but its handles. What is not known yet is absent.
  Gauges gauges_of(int pid) const;

 private:
  struct Meter {
    std::uint64_t born_ns = 0;
    Nanos read_at{};
    Usage usage;
    Trend bytes;
    Gauges gauges;
  };

  std::unordered_map<int, Meter> meters_;
  Nanos observed_at_{};
};

// Adds the threads, faults and CPU of `part` to `sum`.
void add_activity(Gauges& sum, const Gauges& part);

// The order of rows: the fastest grower, then the largest.
bool is_more_pressing(const Gauges& a, const Gauges& b);

}  // namespace leakwatch
