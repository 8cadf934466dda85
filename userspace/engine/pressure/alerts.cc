#include "engine/pressure/alerts.h"

#include <spdlog/spdlog.h>

#include "judge/incident/privacy.h"
#include "model/text.h"

namespace leakwatch {
namespace {

std::string alert_line(const Notice& notice) {
  return fmt::format("{}: {}", notice.resolved ? "resolved" : name_of(notice.level), notice.message);
}

}  // namespace

void Alerts::on_stop() {
  while (!open_.empty()) {
    const auto [key, notice] = *open_.begin();
    resolve(key,
            fmt::format("leakwatch has stopped watching {}. Its last word: {}", notice.host, notice.headline),
            {});
  }
}

std::vector<Notice> Alerts::active() const {
  std::vector<Notice> notices;
  notices.reserve(open_.size());
  for (const auto& [key, notice] : open_) notices.push_back(notice);
  return notices;
}

void Alerts::announce(const std::string& key, Notice notice, const Runs& concerned) {
  say(keep(key, std::move(notice)), concerned);
}

void Alerts::refresh(const std::string& key, Notice notice) {
  if (open_.contains(key)) output_.refresh(keep(key, std::move(notice)));
}

void Alerts::resolve(const std::string& key, const std::string& message, const Runs& concerned) {
  auto open = open_.extract(key);
  if (!open) return;
  Notice& notice = open.mapped();
  notice.resolved = true;
  notice.time = clock_.unix_now();
  notice.headline = notice.message = message;
  notice.seconds_left = std::nullopt;
  notice.headroom_bytes = std::nullopt;
  say(notice, concerned);
}

const Notice& Alerts::keep(const std::string& key, Notice notice) {
  const auto [entry, is_new] = open_.try_emplace(key);
  Notice& kept = entry->second;
  notice.time = clock_.unix_now();
  notice.host = is_new ? machine_.host_name() : kept.host;
  notice.id = is_new ? machine_.new_id() : kept.id;
  notice.started_at = is_new ? notice.time : kept.started_at;
  if (!notice.incident) notice.incident = kept.incident;
  return kept = std::move(notice);
}

void Alerts::say(const Notice& notice, const Runs& concerned) {
  output_.post(notice);
  for (const WatchedRun* run : concerned) {
    // A job's log may be public, so only root's names what others ran.
    const Viewer reader = viewer_for(run->description().uid, 0);
    job_output_.tell(run->key(), alert_line(notice.resolved ? notice : as_seen_by(notice, reader)));
  }
  if (notice.resolved) return spdlog::info("{}", printable(alert_line(notice)));
  spdlog::log(notice.level == AlertLevel::critical ? spdlog::level::critical : spdlog::level::warn, "{}",
              printable(notice.message));
}

}  // namespace leakwatch
