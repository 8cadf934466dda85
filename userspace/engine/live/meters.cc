#include "engine/live/meters.h"

#include <cmath>

namespace leakwatch {
namespace {

// Long enough to smooth steps of 1 MiB, and short enough that a test which stops growing soon shows it.
constexpr Nanos kTrendWindow = 3s;

// Readings closer than this make a rate out of noise.
constexpr Nanos kShortestSpan = 300ms;

std::int64_t rate_of(double change, Nanos span) {
  return std::llround(change / to_seconds(std::max(span, kShortestSpan)));
}

void add_known(std::optional<std::int64_t>& sum, const std::optional<std::int64_t>& part) {
  if (part) sum = sum.value_or(0) + *part;
}

}  // namespace

void Trend::add(Nanos time, std::int64_t value) {
  readings_.emplace_back(time, value);
  while (readings_.size() > 2 && time - readings_[1].first >= kTrendWindow)
    readings_.erase(readings_.begin());
}

std::optional<std::int64_t> Trend::per_second() const {
  if (readings_.size() < 2) return std::nullopt;
  const auto& [then, before] = readings_.front();
  const auto& [now, after] = readings_.back();
  return rate_of(static_cast<double>(after - before), now - then);
}

Trend& RowTrends::operator[](const Key& key) {
  if (auto known = last_.extract(key)) return current_.insert(std::move(known)).position->second;
  return current_[key];
}

void ProcessMeters::observe(Nanos time, const std::vector<CensusRow>& census) {
  if (time - observed_at_ < kShortestSpan) return;
  observed_at_ = time;
  for (const CensusRow& row : census) {
    const auto [entry, is_new] = meters_.try_emplace(row.pid);
    Meter& meter = entry->second;
    if (is_new || meter.born_ns != row.born_ns) {
      meter = {.born_ns = row.born_ns};
    } else if (row.run != 0) {
      const auto faults = [](const Usage& usage) { return usage.minor_faults + usage.major_faults; };
      const auto rate = [&](double used) { return rate_of(std::max(used, 0.0), time - meter.read_at); };
      meter.gauges.faults_per_second = rate(static_cast<double>(faults(row.usage) - faults(meter.usage)));
      meter.gauges.cpu_percent = rate(100 * to_seconds(row.usage.cpu - meter.usage.cpu));
    }
    meter.read_at = time;
    meter.usage = row.usage;
    meter.bytes.add(time, row.memory_bytes);
    meter.gauges.bytes = row.memory_bytes;
    meter.gauges.bytes_per_second = meter.bytes.per_second();
    meter.gauges.threads = row.threads;
  }
  std::erase_if(meters_, [&](const auto& entry) { return entry.second.read_at != time; });
}

Gauges ProcessMeters::gauges_of(int pid) const {
  const auto found = meters_.find(pid);
  return found == meters_.end() ? Gauges{} : found->second.gauges;
}

void add_activity(Gauges& sum, const Gauges& part) {
  add_known(sum.threads, part.threads);
  add_known(sum.faults_per_second, part.faults_per_second);
  add_known(sum.cpu_percent, part.cpu_percent);
}

bool is_more_pressing(const Gauges& a, const Gauges& b) {
  const auto rank = [](const Gauges& gauges) {
    return std::pair(std::max<Bytes>(gauges.bytes_per_second.value_or(0), 0), gauges.bytes);
  };
  return rank(a) > rank(b);
}

}  // namespace leakwatch
