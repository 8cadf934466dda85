#include "shared_store/layout.h"

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include "model/text.h"
#include "render/gzip.h"
#include "shared_store/objects/s3_access.h"

namespace leakwatch {

TEST_CASE("the keys of the first layout never change") {
  const Run run{.id = "7f3a9c01d2",
                .verdict = Verdict::leaks,
                .job = {.name = "unit", .repository = "acme/shop", .branch = "main"},
                .started_at = 1790000000.25};
  CHECK(run_index_key(run) == "v1/runs/82099/99999749_7f3a9c01d2_le_-acme~2fshop_-main.json");
  CHECK(document_key(kReportFolder, run.id) == "v1/reports/7f/7f3a9c01d2.json.gz");
  CHECK(table_key("tests", run.started_at, run.id) == "v1/tables/tests/day=2026-09-21/7f3a9c01d2.json.gz");
  CHECK(baseline_key(run).starts_with(
      "v1/baselines/26621eaeb5c2ca5d782f4947e1999082/runs/82099/99999749_7f3a9c01d2_"));
}

TEST_CASE("any run has a key that is a plain file's name, reads back, and sorts newest first") {
  CHECK(rc::check([](const std::string& repository, const std::string& branch, std::uint32_t seconds) {
    const Run run{.id = "abc",
                  .verdict = Verdict::suspect,
                  .job = {.repository = repository, .branch = branch},
                  .started_at = seconds + 0.5};
    const std::string key = run_index_key(run);
    RC_ASSERT(split(key, '/').size() == 4U && base_name(key).size() <= 255U);
    RC_ASSERT(index_position(kRunIndex, seconds + 1.0) < key && key < index_position(kRunIndex, seconds));
    const IndexEntry entry = parse_index_key(kRunIndex, key).value();
    RC_ASSERT(entry.started_at == run.started_at && entry.verdict == run.verdict);
    RC_ASSERT(entry.repository.value_or(repository) == repository && entry.branch.value_or(branch) == branch);
  }));
}

TEST_CASE("a key that leakwatch did not write is no entry") {
  for (const char* key :
       {"v1/runs/", "v1/runs/.json", "v1/runs/notes.txt", "v1/runs/82099/99999749_../x.json",
        "v1/runs/8209x/99999749_abc.json", "v1/runs/82099/99999749.json"})
    CHECK_FALSE(parse_index_key(kRunIndex, key).has_value());
  CHECK(parse_index_key(kRunIndex, "v1/runs/82099/99999749_abc_zz_-a~_-~4_more.json").value().repository ==
        "a~");
}

TEST_CASE("a bucket is addressed as AWS and other servers expect") {
  const auto url_of = [](const std::string& bucket, const StoreVariables& variables) {
    return S3Access::from({bucket, "a b"}, variables).value().url_of_object("day=1/x");
  };
  CHECK(url_of("builds", {}) == "https://builds.s3.us-east-1.amazonaws.com/a%20b/day%3D1/x");
  CHECK(url_of("ci.builds", {{"AWS_DEFAULT_REGION", "cn-north-1"}}) ==
        "https://s3.cn-north-1.amazonaws.com.cn/ci.builds/a%20b/day%3D1/x");
  CHECK(url_of("builds", {{"AWS_ENDPOINT_URL", "http://x"}, {"AWS_ENDPOINT_URL_S3", "http://y:9/"}}) ==
        "http://y:9/builds/a%20b/day%3D1/x");
  CHECK(S3Access::from({"builds"}, {}).value().url_of_query({{"prefix", "v1/"}, {"list-type", "2"}}) ==
        "https://builds.s3.us-east-1.amazonaws.com/?list-type=2&prefix=v1%2F");
  for (const StoreVariables& wrong :
       {StoreVariables{{"AWS_REGION", "example.org/"}}, StoreVariables{{"AWS_ACCESS_KEY_ID", "k"}},
        StoreVariables{{"AWS_SESSION_TOKEN", "a\r\nb: c"}}, StoreVariables{{"AWS_ENDPOINT_URL", "x:9000"}}})
    CHECK_FALSE(S3Access::from({"builds"}, wrong).has_value());
}

TEST_CASE("what unpacks to too much is refused") {
  const std::string packed = gzip(std::string(kMiB, 'x')).value();
  CHECK(std::ssize(gunzip(packed, kMiB).value()) == kMiB);
  CHECK(gunzip(packed, kMiB - 1).error().message.starts_with("unpacks to more than"));
  CHECK(gunzip(packed.substr(0, packed.size() - 1), kMiB).error().message == "is cut short");
}

}  // namespace leakwatch
