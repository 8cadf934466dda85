#pragma once

#include <stop_token>

#include "model/container_facts.h"
#include "model/result.h"

namespace leakwatch {

struct EngineReply {
  long status = 0;
  std::string body;
};

// One request to the HTTP API that Docker and Podman serve on a Unix socket, with this process's own right to
// it. It blocks for at most `limit`.
Result<EngineReply> call_engine(const ContainerEngine& engine, const char* method, const std::string& target,
                                Nanos limit, const std::stop_token& stop = {});

}  // namespace leakwatch
