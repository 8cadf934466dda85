#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "judge/pressure/episode.h"
#include "judge/pressure/forecast.h"
#include "model/text.h"

namespace leakwatch {
namespace {

using TraceRow = std::map<std::string, std::int64_t>;
constexpr Bytes kTracePage = 4 * kKiB;

std::vector<TraceRow> read_trace(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string header;
  std::getline(file, header);
  const auto columns = split(trim(header), ',');
  std::vector<TraceRow> rows;
  for (std::string line; std::getline(file, line);) {
    const auto cells = split(trim(line), ',');
    if (cells.size() != columns.size()) continue;  // the recorder was stopped in this row
    TraceRow& row = rows.emplace_back();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      row[std::string(columns[i])] = parse_integer<std::int64_t>(cells.at(i)).value();
    }
  }
  return rows;
}

MemorySample sample_of(const TraceRow& row) {
  const auto size = [&](const char* column) { return row.at(column) * kKiB; };
  const Bytes swapped = (row.at("pswpout") - row.at("pswpin")) * kTracePage;
  const Bytes watermarks = row.contains("wm_high") ? size("wm_high") : row.at("wm_high_pages") * kTracePage;
  MemorySample sample{.time = std::chrono::milliseconds(row.at("ms")),
                      .capacity_bytes = size("total"),
                      .held_bytes = size("anon") + size("shmem") + swapped,
                      .free_bytes = size("free") - watermarks,
                      .available_bytes = size("avail"),
                      .active_cache_bytes = size("active_file"),
                      .inactive_cache_bytes = size("inactive_file"),
                      .mapped_cache_bytes = size("mapped"),
                      .swap_room_bytes = 512 * kMiB - swapped,
                      .swapped_out_bytes = row.at("pswpout") * kTracePage,
                      .refaulted_bytes = row.at("refault_file") * kTracePage,
                      .stalled = std::chrono::milliseconds(row.at("psi_some_ms"))};
  if (size("cg_max") > 0) {
    sample.capacity_bytes = size("cg_max");
    sample.held_bytes = size("cg_anon") + swapped;
    sample.free_bytes = size("cg_max") - size("cg_current");
    sample.mapped_cache_bytes = 0;
    sample.active_cache_bytes = row.contains("cg_file") ? 0 : size("cg_active_file");
    sample.inactive_cache_bytes = size(row.contains("cg_file") ? "cg_file" : "cg_inactive_file");
    sample.available_bytes = sample.free_bytes + sample.active_cache_bytes + sample.inactive_cache_bytes;
  }
  return sample;
}

// The simplest rule that works on these traces: two seconds of growth, projected ten seconds ahead.
bool fixed_horizon_alerts(const std::vector<MemorySample>& samples, std::size_t now) {
  const MemorySample& sample = samples[now];
  const MemorySample& before = samples[now < 10 ? 0 : now - 10];
  const Bytes growth = std::min(sample.held_bytes - before.held_bytes,
                                before.held_bytes - samples[now < 20 ? 0 : now - 20].held_bytes);
  const bool hot = sample.refaulted_bytes - before.refaulted_bytes > kMiB;
  const Bytes headroom = sample.free_bytes + (hot ? 0 : sample.inactive_cache_bytes);
  return (growth > kMiB && headroom < std::min(10 * growth, sample.capacity_bytes / 5)) ||
         sample.available_bytes < sample.capacity_bytes / 10;
}

// When each first happened, in seconds.
struct TraceOutcome {
  std::string name;
  std::optional<double> swap, sustained, warning, critical, fixed_horizon;
  int episodes = 0;
};

TraceOutcome replay_trace(const std::filesystem::path& path) {
  TraceOutcome outcome{.name = path.stem()};
  Forecaster forecaster;
  Episode episode;
  std::vector<MemorySample> samples;
  for (const TraceRow& row : read_trace(path)) {
    const MemorySample& sample = samples.emplace_back(sample_of(row));
    const auto note = [&](std::optional<double>& first, bool happened) {
      if (happened && !first) first = to_seconds(sample.time);
    };
    const Forecast forecast = forecaster.update(sample);
    const Bytes swapped = sample.swapped_out_bytes - samples.front().swapped_out_bytes;
    outcome.episodes +=
        episode.update(sample.time, forecast.level, has_recovered(sample)) == EpisodeChange::opened;
    note(outcome.swap, swapped > 0);
    note(outcome.sustained, swapped > row.at("total") * kKiB / 100);
    note(outcome.warning, forecast.level.has_value());
    note(outcome.critical, forecast.level == AlertLevel::critical);
    note(outcome.fixed_horizon, fixed_horizon_alerts(samples, samples.size() - 1));
  }
  return outcome;
}

const std::vector<TraceOutcome>& trace_outcomes() {
  static const auto outcomes = [] {
    std::vector<TraceOutcome> all;
    for (const auto& entry :
         std::filesystem::directory_iterator(LEAKWATCH_SOURCE_DIR "/tests/unit/judge/traces")) {
      if (entry.path().extension() == ".csv") all.push_back(replay_trace(entry.path()));
    }
    std::ranges::sort(all, {}, &TraceOutcome::name);
    return all;
  }();
  return outcomes;
}

TEST_CASE("traces: one alert comes, and turns critical, before every sustained swap-out") {
  int traces = 0;
  for (const TraceOutcome& outcome : trace_outcomes()) {
    if (!outcome.sustained) continue;
    INFO(outcome.name);
    ++traces;
    CHECK(outcome.episodes == 1);
    CHECK(outcome.warning.value() + 1 <= *outcome.sustained);
    CHECK(outcome.critical.value_or(1e9) < *outcome.sustained);
  }
  CHECK(traces == 28);
}

TEST_CASE("traces: runs that never swap raise nothing") {
  int traces = 0;
  for (const TraceOutcome& outcome : trace_outcomes()) {
    if (outcome.swap) continue;
    INFO(outcome.name);
    ++traces;
    CHECK_MESSAGE(outcome.episodes == 0, "alert at ", outcome.warning.value_or(0));
  }
  CHECK(traces == 9);
}

TEST_CASE("traces: a cgroup that swaps at its own limit is no alert for its host") {
  for (const char* name : {"6.1-classic-cgroupcache", "6.12-mglru-cgroupcache"}) {
    CAPTURE(name);
    Forecaster host;
    int alerts = 0;
    for (TraceRow row :
         read_trace(fmt::format(LEAKWATCH_SOURCE_DIR "/tests/unit/judge/traces/{}.csv", name))) {
      row["cg_max"] = 0;
      alerts += host.update(sample_of(row)).level.has_value();
    }
    CHECK(alerts == 0);
  }
}

TEST_CASE("traces: the shortest leads are longer than a fixed horizon's") {
  std::vector<double> leads;
  std::vector<double> fixed_leads;
  std::string table;
  for (const TraceOutcome& outcome : trace_outcomes()) {
    if (!outcome.sustained) continue;
    leads.push_back(*outcome.sustained - outcome.warning.value());
    fixed_leads.push_back(*outcome.sustained - outcome.fixed_horizon.value());
    table +=
        fmt::format("\n{:28} warning {:4.1f} s, critical {:4.1f} s, fixed horizon {:4.1f} s", outcome.name,
                    leads.back(), *outcome.sustained - outcome.critical.value_or(1e9), fixed_leads.back());
  }
  INFO(table);
  std::ranges::sort(leads);
  std::ranges::sort(fixed_leads);
  for (std::size_t i = 0; i < 3; ++i) CHECK(leads.at(i) >= fixed_leads.at(i));
}

}  // namespace
}  // namespace leakwatch
