#include "wire/queries.h"

#include <algorithm>
#include <array>

#include "codec/json.h"
#include "codec/report.h"
#include "render/formats.h"
#include "store/history.h"
#include "store/leftovers.h"
#include "store/runs.h"
#include "wire/address.h"
#include "wire/connection.h"
#include "wire/incident_queries.h"

namespace leakwatch {
namespace {

std::size_t limit_in(const Json& arguments) {
  std::size_t limit = SIZE_MAX;
  read_field(arguments, "limit", limit);
  return limit;
}

Result<std::string> answer_runs(Database& database, const Viewer& viewer, const Json& arguments) {
  return list_runs(database, viewer, limit_in(arguments), arguments.value("filter", RunFilter{}))
      .map([](const std::vector<Run>& runs) { return dump(runs); });
}

Result<std::string> answer_report(Database& database, const Viewer& viewer, const Json& arguments) {
  const Format format = arguments.value("format", Format::json);
  return load_report(database, viewer, arguments.value("run", "")).and_then([&](const Report& report) {
    return render_report(report, format);
  });
}

Result<std::string> answer_leftovers(Database& database, const Viewer& viewer, const Json& arguments) {
  return list_leftovers(database, viewer, arguments.value("boot_id", ""), arguments.value("run", ""))
      .map([](const std::vector<RunLeftovers>& leftovers) { return dump(leftovers); });
}

Result<std::string> answer_history(Database& database, const Viewer& viewer, const Json& arguments) {
  const Format format = arguments.value("format", Format::json);
  return load_history(database, viewer, arguments.at("test"), arguments.value("filter", RunFilter{}),
                      checked_value<std::size_t>(arguments.at("limit")))
      .and_then(
          [&](const TestHistory& history) { return render_history(history.test, history.entries, format); });
}

constexpr std::array kQueries{
    Query{"leftovers", answer_leftovers}, Query{"runs", answer_runs},
    Query{"report", answer_report},       Query{"incidents", answer_incidents},
    Query{"incident", answer_incident},   Query{"recording", answer_recording},
    Query{"history", answer_history},
};

}  // namespace

std::span<const Query> queries() { return kQueries; }

Result<std::string> answer_query(const Query& query, Database& database, const Viewer& viewer,
                                 const Json& arguments) {
  try {
    return query.answer(database, viewer, arguments);
  } catch (const std::exception& error) {
    return fail(std::string("the request is malformed: ") + error.what());
  }
}

Result<std::string> ask_store(std::string_view op, const Json& arguments) {
  if (auto agent = Connection::open(default_socket_path())) return agent->ask(op, arguments);
  const auto query = std::ranges::find(kQueries, op, &Query::op);
  if (query == kQueries.end()) return fail("only a running agent can answer that");
  return open_store_to_read(default_state_directory()).and_then([&](Database database) {
    return answer_query(*query, database, kAdmin, arguments);
  });
}

}  // namespace leakwatch
