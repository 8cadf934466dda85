#include "shared_store/objects/s3_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <pugixml.hpp>
#include <thread>
#include <utility>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr int kQuickTries = 3;
constexpr Nanos kFirstQuickWait = 50ms;
constexpr Bytes kLargestListing = 8 * kMiB;

// The rest of an error may quote the request, with its key and its token.
std::string error_code_in(const S3Reply& reply) {
  pugi::xml_document document;
  document.load_buffer(reply.body.data(), reply.body.size());
  const std::string code = document.child("Error").child_value("Code");
  const bool is_word =
      code.size() <= 40 && std::ranges::all_of(code, [](unsigned char c) { return std::isalpha(c) != 0; });
  return is_word ? code : "";
}

bool may_soon_pass(const S3Reply& reply) {
  const long status = reply.status;
  return status == 0 || status == 408 || status == 429 || (status / 100 == 5 && status != 501);
}

Result<KeyPage> read_listing(const std::string& body, const std::string& store_prefix) {
  pugi::xml_document document;
  const bool is_xml = document.load_buffer(body.data(), body.size());
  const pugi::xml_node listing = document.child("ListBucketResult");
  if (!is_xml || !listing)
    return fail("the server's answer is not a listing", "check that AWS_ENDPOINT_URL is an S3 server");
  KeyPage page;
  for (const pugi::xml_node object : listing.children("Contents")) {
    const std::string_view key = object.child_value("Key");
    if (key.starts_with(store_prefix)) page.keys.emplace_back(key.substr(store_prefix.size()));
  }
  if (!listing.child("IsTruncated").text().as_bool()) return page;
  page.continuation = listing.child_value("NextContinuationToken");
  if (page.continuation.empty()) return fail("the server cut a listing short, and did not say how to go on");
  return page;
}

}  // namespace

Error S3Store::refusal_in(const S3Reply& reply) const {
  if (reply.status == 0) return {reply.why_broken};
  const std::string code = error_code_in(reply);
  Error error{fmt::format("the server answered HTTP {}{}{}", reply.status, code.empty() ? "" : " ", code)};
  if (reply.status == 401 || reply.status == 403) {
    error.hint = access_.key_id.empty()
                     ? "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
                     : "check the credentials, and that they allow PutObject, GetObject and ListBucket";
  }
  if (code == "RequestTimeTooSkewed") error.hint = "set this host's clock";
  if (code == "ExpiredToken") error.hint = "renew AWS_SESSION_TOKEN and its keys";
  if (code == "NoSuchBucket") error.hint = "create the bucket";
  return error;
}

Result<std::vector<S3Reply>> S3Store::send(std::size_t count,
                                           const std::function<S3Request(std::size_t)>& make_request) {
  std::vector<S3Reply> replies(count);
  std::vector<std::size_t> open(count);
  std::iota(open.begin(), open.end(), 0);
  for (int tries = 0; tries < kQuickTries && !open.empty(); ++tries) {
    std::this_thread::sleep_for(tries * tries * kFirstQuickWait);
    std::vector<S3Request> requests;
    std::ranges::transform(open, std::back_inserter(requests), make_request);
    auto answers = client_.exchange(access_, requests);
    if (!answers) return answers;

    const std::string asked_region = access_.region;
    for (std::size_t i = 0; const std::size_t place : std::exchange(open, {})) {
      const S3Reply& reply = replies[place] = std::move((*answers)[i++]);
      const bool is_elsewhere =
          reply.status >= 300 && is_region_name(reply.bucket_region) && reply.bucket_region != asked_region;
      if (is_elsewhere) access_.region = reply.bucket_region;
      if (is_elsewhere || may_soon_pass(reply)) open.push_back(place);
    }
  }
  return replies;
}

Result<> S3Store::put(std::span<const StoredObject> objects) {
  const auto replies = send(objects.size(), [&](std::size_t i) {
    return S3Request{access_.url_of_object(objects[i].key), objects[i].body};
  });
  if (!replies) return fail(replies.error());
  const auto refused =
      std::ranges::find_if(*replies, [](const S3Reply& reply) { return reply.status / 100 != 2; });
  return refused == replies->end() ? Result<>() : fail(refusal_in(*refused));
}

Result<std::vector<Result<std::string>>> S3Store::get(std::span<const std::string> keys, Bytes limit_bytes) {
  auto replies = send(keys.size(), [&](std::size_t i) {
    return S3Request{access_.url_of_object(keys[i]), std::nullopt, limit_bytes};
  });
  if (!replies) return fail(replies.error());
  std::vector<Result<std::string>> answers;
  for (S3Reply& reply : *replies) {
    const std::string action = "cannot read " + keys[answers.size()];
    if (reply.status == 404 && error_code_in(reply) != "NoSuchBucket") {
      answers.emplace_back(fail_errno(action, ENOENT));
    } else if (reply.status != 200) {
      return fail(refusal_in(reply));
    } else if (reply.is_too_large || std::ssize(reply.body) > limit_bytes) {
      answers.emplace_back(fail_errno(action, EFBIG));
    } else {
      answers.emplace_back(std::move(reply.body));
    }
  }
  return answers;
}

Result<KeyPage> S3Store::list(const KeyQuery& query) {
  std::map<std::string, std::string> parameters{{"list-type", "2"},
                                                {"max-keys", std::to_string(query.page_size)},
                                                {"prefix", access_.full_key(query.prefix)}};
  if (!query.continuation.empty()) {
    parameters["continuation-token"] = query.continuation;
  } else if (!query.after.empty()) {
    parameters["start-after"] = access_.full_key(query.after);
  }
  const auto replies = send(1, [&](std::size_t) {
    return S3Request{access_.url_of_query(parameters), std::nullopt, kLargestListing};
  });
  if (!replies) return fail(replies.error());
  if (replies->front().status != 200) return fail(refusal_in(replies->front()));
  return read_listing(replies->front().body, access_.full_key(""));
}

}  // namespace leakwatch
