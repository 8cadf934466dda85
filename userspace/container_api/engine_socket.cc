#include "container_api/engine_socket.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <memory>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestEngineReply = kMiB;

struct EngineCall {
  unsigned uid = 0;
  const std::stop_token& stop;
  curl_socket_t socket = CURL_SOCKET_BAD;
  EngineReply reply;
};

int note_socket(void* call, curl_socket_t socket, curlsocktype /*unused*/) {
  static_cast<EngineCall*>(call)->socket = socket;
  return CURL_SOCKOPT_OK;
}

// A user could put a link to root's engine in the place of their own.
int check_server(void* state, char* /*unused*/, char* /*unused*/, int /*unused*/, int /*unused*/) {
  const EngineCall& call = *static_cast<EngineCall*>(state);
  ucred server{};
  socklen_t bytes = sizeof server;
  const bool is_expected =
      call.uid == 0 ||
      (getsockopt(call.socket, SOL_SOCKET, SO_PEERCRED, &server, &bytes) == 0 && server.uid == call.uid);
  return is_expected ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

std::size_t keep_engine_reply(char* data, std::size_t size, std::size_t count, void* call) {
  std::string& body = static_cast<EngineCall*>(call)->reply.body;
  body.append(data, size * count);
  return body.size() <= kLongestEngineReply ? size * count : 0;
}

int give_up_if_stopped(void* call, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                       curl_off_t /*unused*/) {
  return static_cast<EngineCall*>(call)->stop.stop_requested() ? 1 : 0;
}

}  // namespace

Result<EngineReply> call_engine(const ContainerEngine& engine, const char* method, const std::string& target,
                                Nanos limit, const std::stop_token& stop) {
  const std::string action = "cannot ask the container engine at " + printable(engine.address);
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = handle.get();
  if (!curl || curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, engine.address.c_str()) != CURLE_OK)
    return fail(action);

  EngineCall call{engine.uid, stop};
  curl_easy_setopt(curl, CURLOPT_URL, ("http://localhost" + target).c_str());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(limit / 1ms));
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, note_socket);
  curl_easy_setopt(curl, CURLOPT_SOCKOPTDATA, &call);
  curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, check_server);
  curl_easy_setopt(curl, CURLOPT_PREREQDATA, &call);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_engine_reply);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &call);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, give_up_if_stopped);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &call);
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    long error = 0;
    curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &error);
    if (error != 0) return fail_errno(action, static_cast<int>(error));
    return fail(fmt::format("{}: {}", action, curl_easy_strerror(code)));
  }
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &call.reply.status);
  return std::move(call.reply);
}

}  // namespace leakwatch
