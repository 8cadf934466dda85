#include "cli/ci/job_sharing.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "cli/output.h"
#include "cli/shared_store_access.h"
#include "codec/incident.h"
#include "codec/json.h"
#include "notify/retry.h"
#include "render/read_report.h"
#include "store/store.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

constexpr Nanos kAskForIncidentsEvery = 2s;

bool involves_run(const Incident& incident, const std::string& run_id) {
  const auto is_of_run = [&](const auto& party) { return party.run == run_id; };
  return std::ranges::any_of(incident.culprits, is_of_run) ||
         std::ranges::any_of(incident.victims, is_of_run) || std::ranges::any_of(incident.alerts, is_of_run);
}

}  // namespace

class JobSharing::IncidentFollower {
 public:
  IncidentFollower(std::shared_ptr<Uploader> uploader, std::string run_id)
      : uploader_(std::move(uploader)), run_id_(std::move(run_id)) {}

  void send_news() {
    const std::lock_guard lock(mutex_);
    const auto incidents =
        ask_store("incidents", Json::object()).and_then(decode_text<std::vector<Incident>>);
    for (const Incident& incident : incidents.value_or(std::vector<Incident>())) {
      if (!involves_run(incident, run_id_) || ended_.contains(incident.id)) continue;
      const auto record = ask_store("incident", {{"incident", incident.id}}).and_then(parse_incident);
      if (!record) continue;
      uploader_->add(upload_of_incident(*record));
      if (record->incident.ended_at) ended_.insert(incident.id);
    }
  }

 private:
  const std::shared_ptr<Uploader> uploader_;
  const std::string run_id_;
  std::mutex mutex_;
  std::set<std::string> ended_;
};

JobSharing JobSharing::beside_service(const StoreLocation& location) {
  const UploadStatus service = service_upload_status();
  // The job's credentials may be good where the service's are not.
  const bool is_refused = !service.problem.empty() && !service.is_silent;
  return service.location == location.spelled() && !is_refused ? JobSharing() : alone(location);
}

JobSharing JobSharing::alone(const StoreLocation& location) {
  JobSharing sharing;
  sharing.uploader_ = std::make_shared<Uploader>(Uploader::options_for(location, default_state_directory()));
  return sharing;
}

void JobSharing::follow_incidents(std::string run_id) {
  if (!uploader_) return;
  follower_ = std::make_shared<IncidentFollower>(uploader_, std::move(run_id));
  following_ =
      std::make_unique<BackgroundThread>("incidents", [follower = follower_](const std::stop_token& stop) {
        while (sleep_unless_stopped(kAskForIncidentsEvery, stop), !stop.stop_requested())
          follower->send_news();
      });
}

void JobSharing::add(const Report& report) {
  if (!uploader_) return;
  uploader_->add(upload_of_run(report));
  // A guard or a kill has just opened an incident, which the service stores within a second.
  if (follower_ && report.run.verdict < Verdict::no_tests) std::this_thread::sleep_for(1s);
}

void JobSharing::finish() {
  following_.reset();
  if (follower_) follower_->send_news();
  UploadStatus status =
      wait_as_a_job([&] { return uploader_ ? uploader_->status() : service_upload_status(); });
  if (!uploader_) status.dropped = 0;  // those may be from long ago
  if (const std::string backlog = describe_backlog(status); !backlog.empty()) print_notice(backlog);
}

}  // namespace leakwatch
