#include "notify/http_post.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "model/version.h"
#include "notify/spans.h"

namespace leakwatch {
namespace {

constexpr long kPostTimeoutMs = 10'000;
constexpr std::size_t kLongestReply = 64 * kKiB;

using MayPass = bool (*)(long status);

std::size_t keep_start_of_reply(char* data, std::size_t size, std::size_t count, void* reply) {
  auto& text = *static_cast<std::string*>(reply);
  text.append(data, std::min(size * count, kLongestReply - text.size()));
  return size * count;
}

int abort_if_stopped(void* stop, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                     curl_off_t /*unused*/) {
  return static_cast<const std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

Attempt judge_reply(CURL* curl, MayPass may_pass) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2) return {};
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  return {may_pass(status) ? Delivery::try_again : Delivery::refused,
          fmt::format("the server answered HTTP {}", status),
          std::chrono::seconds(std::clamp<curl_off_t>(retry_after, 0, 86400))};
}

// The library's detailed message can quote the address, so only its fixed one is used.
Attempt judge_failure(CURLcode code) {
  const bool lasting = code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL ||
                       code == CURLE_PEER_FAILED_VERIFICATION;
  return {lasting ? Delivery::refused : Delivery::try_again, curl_easy_strerror(code)};
}

Attempt post_json(const std::string& url, const std::string& body, const std::stop_token& stop,
                  MayPass may_pass, std::string& reply) {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  if (kStarted != CURLE_OK || !handle || !headers) return judge_failure(CURLE_FAILED_INIT);

  CURL* curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, fmt::format("leakwatch/{}", version()).c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.data());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(body.size()));
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, kPostTimeoutMs);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_start_of_reply);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, abort_if_stopped);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &stop);
  const CURLcode code = curl_easy_perform(curl);
  return code == CURLE_OK ? judge_reply(curl, may_pass) : judge_failure(code);
}

}  // namespace

Attempt post_alert(const std::string& url, const std::string& body, const std::stop_token& stop) {
  const auto may_pass = [](long status) {
    return status == 408 || status == 429 || (status / 100 == 5 && status != 501 && status != 505);
  };
  std::string reply;
  return post_json(url, body, stop, may_pass, reply);
}

Attempt post_spans(const std::string& url, const std::string& body, const std::stop_token& stop) {
  const auto may_pass = [](long status) {
    return status == 429 || status == 502 || status == 503 || status == 504;
  };
  std::string reply;
  const Attempt attempt = post_json(url, body, stop, may_pass, reply);
  return attempt.delivery == Delivery::done ? read_otlp_reply(reply) : attempt;
}

}  // namespace leakwatch
