#include "wire/queries.h"

#include <algorithm>
#include <array>

#include "codec/json.h"
#include "codec/report.h"
#include "render/json.h"
#include "store/leftovers.h"
#include "store/runs.h"
#include "wire/address.h"
#include "wire/connection.h"

namespace leakwatch {
namespace {

Result<std::string> answer_runs(Database& database, const Viewer& viewer, const Json& arguments) {
  return list_runs(database, viewer, arguments.value("limit", SIZE_MAX))
      .map([](const std::vector<Run>& runs) { return dump(runs); });
}

Result<std::string> answer_report(Database& database, const Viewer& viewer, const Json& arguments) {
  return load_report(database, viewer, arguments.value("run", "")).map(report_json);
}

Result<std::string> answer_leftovers(Database& database, const Viewer& viewer, const Json& arguments) {
  return list_leftovers(database, viewer, arguments.value("boot_id", ""), arguments.value("run", ""))
      .map([](const std::vector<Leftover>& leftovers) { return dump(leftovers); });
}

constexpr std::array kQueries{
    Query{"leftovers", answer_leftovers},
    Query{"runs", answer_runs},
    Query{"report", answer_report},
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
  return open_store_to_read(default_state_directory()).and_then([&](Database database) {
    return answer_query(*std::ranges::find(kQueries, op, &Query::op), database, Viewer{}, arguments);
  });
}

}  // namespace leakwatch
