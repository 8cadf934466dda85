#pragma once

#include <span>
#include <string>

#include "codec/declare.h"
#include "store/store.h"

// Questions that the store alone can answer. The agent answers them for its clients, each as its own
// Viewer; with no agent, a client answers them itself. Either way the code is the same.
namespace leakwatch {

struct Query {
  std::string_view op;
  Result<std::string> (*answer)(Database& database, const Viewer& viewer, const Json& arguments);
};

std::span<const Query> queries();

// Arguments come from clients: one of the wrong type is an error, not a crash.
Result<std::string> answer_query(const Query& query, Database& database, const Viewer& viewer,
                                 const Json& arguments);

// Asks the agent if one listens, and the store if not.
Result<std::string> ask_store(std::string_view op, const Json& arguments);

}  // namespace leakwatch
