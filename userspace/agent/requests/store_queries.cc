#include "agent/requests/store_queries.h"

#include "codec/json.h"

namespace leakwatch {

StoreQueries::StoreQueries(Server& server, Executor& executor, AsyncStore& store)
    : server_(server), executor_(executor), store_(store) {
  for (const Query& query : queries())
    server.handle(query.op, [this, &query](const Request& request) { answer(query, request); });
}

void StoreQueries::answer(const Query& query, const Request& request) {
  const Viewer viewer = request.peer.viewer;
  const ClientId client = request.client;
  const auto ask = [&query, viewer, arguments = request.arguments](Database& database) {
    return answer_query(query, database, viewer, arguments);
  };
  const auto reply = [this, client](Result<std::string> answer) { server_.reply(client, std::move(answer)); };

  executor_.submit_or(
      {JobLane::queries, viewer.uid, client},
      [ask, directory = store_.directory()](const std::stop_token& stop) {
        return open_store_to_read(directory).and_then([&](Database database) {
          database.interrupt_on(stop);
          return ask(database);
        });
      },
      [=, this](Result<std::string> answer) {
        // SQLite itself failed. Only the writer can mend that, or has what a full disk did not take.
        if (!answer && answer.error().code != 0)
          return store_.submit(ask, reply, {JobLane::store, viewer.uid, client});
        reply(std::move(answer));
      },
      fail("too many of this user's questions are waiting", "try again"));
}

}  // namespace leakwatch
