#include "wire/incident_queries.h"

#include "codec/incident.h"
#include "codec/json.h"
#include "codec/pressure.h"
#include "render/json.h"
#include "store/black_box.h"
#include "store/incidents.h"

namespace leakwatch {
namespace {

constexpr double kLongestRecordingSeconds = 3600;  // the store's thread also writes the black box

}  // namespace

Result<std::string> answer_incidents(Database& database, const Viewer& viewer, const Json& /*arguments*/) {
  return list_incidents(database, viewer).map([](const std::vector<Incident>& all) { return dump(all); });
}

Result<std::string> answer_incident(Database& database, const Viewer& viewer, const Json& arguments) {
  return load_incident(database, viewer, arguments.value("incident", "")).map(incident_json);
}

Result<std::string> answer_recording(Database& database, const Viewer& viewer, const Json& arguments) {
  const auto from = arguments.at("from").get<double>();
  const auto to = arguments.at("to").get<double>();
  if (to - from > kLongestRecordingSeconds)
    return fail("at most an hour of the recording can be read at once");
  return load_host_history(database, viewer, from, to).map([](const HostHistory& recording) {
    return dump(recording);
  });
}

}  // namespace leakwatch
