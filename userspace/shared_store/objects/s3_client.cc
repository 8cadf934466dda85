#include "shared_store/objects/s3_client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <utility>

#include "kernel/machine.h"
#include "model/version.h"
#include "shared_store/objects/digest.h"

namespace leakwatch {
namespace {

constexpr std::size_t kRequestsAtOnce = 16;
constexpr long kLongestTransferSeconds = 600;
constexpr int kPollMs = 100;
constexpr Bytes kLargestErrorReply = 64 * kKiB;

// One request on its way. The library keeps pointers to it.
class Transfer {
 public:
  Transfer(CURLM* multi, const S3Access& access, const S3Request& request, S3Reply& reply)
      : multi_(multi), reply_(reply), limit_bytes_(std::max(request.reply_limit_bytes, kLargestErrorReply)) {
    CURL* curl = handle_.get();
    curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, fmt::format("leakwatch/{}", version()).c_str());
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, kLongestTransferSeconds);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);  // do not wait for a name lookup that hangs
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    if (!access.certificates.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, access.certificates.c_str());
    if (request.body) {
      curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "PUT");
      curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body->data());
      curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
      add_header(request.url.ends_with(".gz") ? "Content-Type: application/gzip"
                                              : "Content-Type: application/json");
    }
    if (!access.key_id.empty()) sign(access, request.body.value_or(""));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
    curl_multi_add_handle(multi_, curl);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { curl_multi_remove_handle(multi_, handle_.get()); }

  CURL* handle() const { return handle_.get(); }

  bool has_moved() {
    curl_off_t sent = 0;
    curl_easy_getinfo(handle(), CURLINFO_SIZE_UPLOAD_T, &sent);
    const Bytes moved = sent + std::ssize(reply_.body);
    return std::exchange(moved_bytes_, moved) != moved;
  }

  // The library's detailed message can quote a header, so only its fixed one is used.
  Result<> finish(CURLcode code) {
    if (code == CURLE_OK || reply_.is_too_large) {
      curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &reply_.status);
      curl_header* region = nullptr;
      if (curl_easy_header(handle(), "x-amz-bucket-region", 0, CURLH_HEADER, -1, &region) == CURLHE_OK)
        reply_.bucket_region = region->value;
      return {};
    }
    reply_.why_broken = curl_easy_strerror(code);
    if (code == CURLE_GOT_NOTHING || code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR ||
        code == CURLE_PARTIAL_FILE)
      return {};
    return fail(Error{reply_.why_broken, {}, code == CURLE_OPERATION_TIMEDOUT ? ETIMEDOUT : 0});
  }

 private:
  // S3 wants the body's hash in a header, which the library adds by itself only from version 8.
  void sign(const S3Access& access, std::string_view body) {
    curl_easy_setopt(handle(), CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", access.region).c_str());
    curl_easy_setopt(handle(), CURLOPT_USERNAME, access.key_id.c_str());
    curl_easy_setopt(handle(), CURLOPT_PASSWORD, access.secret_key.c_str());
    add_header("x-amz-content-sha256: " + sha256_of(body));
    if (!access.session_token.empty()) add_header("x-amz-security-token: " + access.session_token);
  }

  void add_header(const std::string& line) {
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  }

  static std::size_t take_body(char* data, std::size_t size, std::size_t count, void* self) {
    const Transfer& transfer = *static_cast<Transfer*>(self);
    S3Reply& reply = transfer.reply_;
    reply.body.append(data, size * count);
    reply.is_too_large = std::ssize(reply.body) > transfer.limit_bytes_;
    if (reply.is_too_large) reply.body = std::string();
    return reply.is_too_large ? 0 : size * count;
  }

  CURLM* multi_;
  S3Reply& reply_;
  const Bytes limit_bytes_;
  Bytes moved_bytes_ = 0;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

CURLM* new_multi_handle() {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  return kStarted == CURLE_OK ? curl_multi_init() : nullptr;
}

}  // namespace

S3Client::S3Client(TransferPatience patience)
    : patience_(std::move(patience)), multi_(new_multi_handle(), curl_multi_cleanup) {}

Result<std::vector<S3Reply>> S3Client::exchange(const S3Access& access, std::span<const S3Request> requests) {
  CURLM* multi = multi_.get();
  if (!multi) return fail(curl_easy_strerror(CURLE_FAILED_INIT));
  const std::stop_callback wake(patience_.stop, [multi] { curl_multi_wakeup(multi); });
  std::vector<S3Reply> replies(requests.size());
  std::list<Transfer> transfers;
  Nanos heard_at = monotonic_now();
  for (std::size_t next = 0; next < requests.size() || !transfers.empty();) {
    for (; next < requests.size() && transfers.size() < kRequestsAtOnce; ++next)
      transfers.emplace_back(multi, access, requests[next], replies[next]);
    int count = 0;
    if (const CURLMcode code = curl_multi_perform(multi, &count); code != CURLM_OK)
      return fail(curl_multi_strerror(code));

    bool has_moved = false;
    for (Transfer& transfer : transfers) has_moved = transfer.has_moved() || has_moved;
    while (const CURLMsg* done = curl_multi_info_read(multi, &count)) {
      const auto transfer = std::ranges::find(transfers, done->easy_handle, &Transfer::handle);
      if (const auto finished = transfer->finish(done->data.result); !finished) return fail(finished.error());
      transfers.erase(transfer);
      has_moved = true;
    }
    if (patience_.stop.stop_requested()) return fail("the request was called off");
    if (has_moved) {
      heard_at = monotonic_now();
      if (patience_.on_progress) patience_.on_progress();
    } else if (monotonic_now() - heard_at > patience_.silence) {
      return fail(Error{
          "the server did not answer for " + format_duration(to_seconds(patience_.silence)), {}, ETIMEDOUT});
    } else {
      curl_multi_poll(multi, nullptr, 0, kPollMs, nullptr);
    }
  }
  return replies;
}

}  // namespace leakwatch
