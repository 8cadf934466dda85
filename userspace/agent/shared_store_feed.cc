#include "agent/shared_store_feed.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "codec/json.h"
#include "kernel/machine.h"
#include "model/text.h"
#include "shared_store/variables.h"
#include "store/incidents.h"

namespace leakwatch {
namespace {

constexpr Nanos kShareYoungIncidentEvery = 2s;
constexpr Nanos kShareOldIncidentEvery = 30s;

std::size_t events_in(const Incident& incident) { return incident.alerts.size() + incident.victims.size(); }

}  // namespace

SharedStoreFeed::SharedStoreFeed(Server& server, Executor& executor, AsyncStore& store, const Clock& clock,
                                 const HostSettings& settings)
    : executor_(executor), store_(store), clock_(clock), settings_(settings) {
  server.handle("shared_store",
                [this, &server](const Request& request) { server.reply(request.client, dump(status())); });
}

void SharedStoreFeed::on_settings_changed() {
  const auto chosen = chosen_shared_store(settings_.run.shared_store);
  if (!chosen || *chosen == location_) return;
  location_ = *chosen;
  executor_.submit({JobLane::upkeep}, [old = std::move(uploader_)] {});  // its end may take a moment
  if (!location_) return;
  spdlog::info("runs and incidents also go to {}", printable(location_->spelled()));
  Uploader::Options options = Uploader::options_for(*location_, store_.directory());
  options.tell = [](const std::string& news) { spdlog::warn("{}", printable(news)); };
  uploader_ = std::make_shared<Uploader>(std::move(options));
}

void SharedStoreFeed::on_run_judged(const Report& report) {
  if (!uploader_) return;
  const bool accepted = executor_.submit(
      {JobLane::upkeep, report.run.uid},
      [uploader = uploader_, report] {
        uploader->add(upload_of_run(report));
        return true;
      },
      [this](bool) { --runs_being_packed_; });
  if (!accepted) return uploader_->add(fail("too many runs ended at once"));
  ++runs_being_packed_;
}

bool SharedStoreFeed::is_due(const Incident& incident, const SentIncident& sent) const {
  const Nanos rest = clock_.now() - sent.at;
  if (rest < 5 * sent.cost) return false;
  const Nanos age = from_seconds(clock_.epoch() + to_seconds(clock_.now()) - incident.started_at);
  return events_in(incident) != sent.events ||
         rest >= std::clamp(age / 30, kShareYoungIncidentEvery, kShareOldIncidentEvery);
}

void SharedStoreFeed::note_incident(const Incident& incident) {
  if (!uploader_) return;
  const auto [sent, is_new] = open_incidents_.try_emplace(incident.id);
  if (!is_new && !incident.ended_at && !is_due(incident, sent->second)) return;
  sent->second = {events_in(incident), clock_.now()};
  if (incident.ended_at) open_incidents_.erase(sent);
  store_.submit(
      [uploader = uploader_, id = incident.id](Database& database) {
        const Nanos began = monotonic_now();
        return load_incident(database, kAdmin, id).map([&](const IncidentRecord& record) {
          uploader->add(upload_of_incident(record));
          return monotonic_now() - began;
        });
      },
      [this, id = incident.id](const Result<Nanos>& cost) {
        if (!cost) return spdlog::warn("incident {} was not shared: {}", id, cost.error().message);
        if (const auto open = open_incidents_.find(id); open != open_incidents_.end())
          open->second.cost = std::min(*cost, kShareYoungIncidentEvery);
      });
}

UploadStatus SharedStoreFeed::status() const {
  UploadStatus status = uploader_ ? uploader_->status() : UploadStatus();
  status.waiting += runs_being_packed_;
  status.is_moving = status.is_moving || runs_being_packed_ > 0;
  return status;
}

}  // namespace leakwatch
