#include "agent/duties/clients/store_queries.h"

#include "codec/json.h"
#include "wire/queries.h"

namespace leakwatch {

StoreQueries::StoreQueries(Agent& agent) {
  for (const Query& query : queries()) {
    agent.server.handle(query.op, [&agent, &query](const Request& request) {
      agent.archive.submit(
          [&query, viewer = request.peer.viewer, arguments = request.arguments](Database& database) {
            return answer_query(query, database, viewer, arguments);
          },
          [&agent, client = request.client](Result<std::string> answer) {
            agent.server.reply(client, std::move(answer));
          });
    });
  }
}

}  // namespace leakwatch
