#include "engine/pressure/disk_alerts.h"

#include <fmt/core.h>

#include "judge/pressure/wording.h"

namespace leakwatch {
namespace {

constexpr std::size_t kDiskSuspects = 16;

std::string disk_alert_key(std::uint32_t device) { return fmt::format("disk {}", device); }

Party disk_writer(const WatchedRun& run, const DiskShare& share) {
  const Run& about = run.description();
  Party party{.run = about.id,
              .pid = run.root_pid(),
              .command = about.command,
              .bytes = share.bytes,
              .uid = about.uid};
  if (share.tests.size() == 1) {
    party.test = run.state().tests()[share.tests.front()].name;
    party.test_finished = !run.state().tests().is_running(share.tests.front());
  }
  return party;
}

}  // namespace

void DiskAlerts::on_event(const Event& event, const WatchedRun* run) {
  const auto* sampled = std::get_if<DiskSampled>(&event.what);
  if (!sampled || !run) return;
  Disk& disk = disks_[sampled->device];
  disk.name = fmt::format("{} on {}", name_of_disk(sampled->disk), run->description().host);
  disk.writers[run->key()] = sampled->shares;
  const DiskOutlook outlook = disk.forecast.update(event.time, sampled->disk);
  const EpisodeChange change =
      disk.episode.update(event.time, settings_.alerts.enabled ? outlook.level : std::nullopt,
                          disk_fullness(sampled->disk) < kDiskWorthMeasuring);
  if (change == EpisodeChange::none) return;

  Alerts::Runs concerned;
  concerned.reserve(disk.writers.size());
  for (const auto& [key, shares] : disk.writers) concerned.push_back(runs_.find(key));
  const std::string key = disk_alert_key(sampled->device);
  if (change == EpisodeChange::resolved)
    return alerts_.resolve(key, disk.name + " has stopped filling", concerned);
  alerts_.announce(key, notice_of(disk, sampled->disk, outlook, *run), concerned);
}

void DiskAlerts::on_run_ending(const WatchedRun& run) {
  for (auto& [device, disk] : disks_) {
    if (disk.writers.erase(run.key()) > 0 && disk.writers.empty())
      alerts_.resolve(disk_alert_key(device), fmt::format("the runs that wrote to {} have ended", disk.name),
                      {});
  }
  std::erase_if(disks_, [](const auto& entry) { return entry.second.writers.empty(); });
}

Notice DiskAlerts::notice_of(const Disk& disk, const DiskUsage& usage, const DiskOutlook& outlook,
                             const WatchedRun& sampler) const {
  const bool by_inodes = is_short_of_inodes(usage);
  std::vector<std::pair<const WatchedRun*, const DiskShare*>> shares;
  for (const auto& [key, of_run] : disk.writers) {
    for (const DiskShare& share : of_run) shares.emplace_back(runs_.find(key), &share);
  }
  const auto amount = [&](const auto& entry) {
    return by_inodes ? entry.second->count : entry.second->bytes;
  };
  std::ranges::stable_sort(shares, std::greater(), amount);
  std::int64_t total = 0;
  for (const auto& entry : shares) total += amount(entry);
  // Under a hundredth of it is not what fills a disk.
  if (total * 100 < (by_inodes ? usage.total_inodes : usage.total_bytes)) shares.clear();

  Notice notice{.level = *disk.episode.level(),
                .trouble = Trouble::disk_full,
                .scope = usage.mount,
                .headline = disk_headline(disk.name, usage, outlook.seconds_left),
                .seconds_left = outlook.seconds_left,
                .headroom_bytes = usage.free_bytes,
                .job = (shares.empty() ? sampler : *shares.front().first).description().job};
  for (std::size_t i = 0; i < std::min(shares.size(), kDiskSuspects); ++i)
    notice.suspects.push_back(disk_writer(*shares[i].first, *shares[i].second));
  std::string detail = "no test's new files account for it";
  if (!shares.empty()) {
    const std::string held = by_inodes ? count_of(total, "file") : format_size(total);
    const std::string first = describe_suspect(notice.suspects.front());
    const std::string& path = shares.front().second->path;
    detail = shares.size() == 1
                 ? fmt::format("{} has {} there, such as {}", first, held, path)
                 : fmt::format("tests have {} there, {} the most, such as {}", held, first, path);
  }
  notice.message = alert_message(notice.headline, detail, notice.job);
  return notice;
}

}  // namespace leakwatch
