#include "settings/store_location.h"

#include <doctest/doctest.h>

#include "model/text.h"
#include "settings/settings.h"

namespace leakwatch {

TEST_CASE("a shared store has one spelling, however it is typed") {
  for (const char* text : {"s3://builds/ci/leaks", " S3://builds//ci/leaks/ \r"})
    CHECK(parse_store_location(text).value() == StoreLocation{"builds", "ci/leaks"});
  CHECK(parse_store_location("s3://builds/").value().spelled() == "s3://builds");
  for (const char* text : {"/mnt/ci/", "file:///mnt/ci", "../ci"})
    CHECK(parse_store_location(text, "/mnt/work").value().spelled() == "/mnt/ci");
}

TEST_CASE("a shared store that cannot be meant is refused, and no secret is quoted") {
  for (const char* text : {"gs://builds", "s3:/builds", "s3://", "s3://builds/../x", "~/store", "store",
                           "s3://key:hunter2@builds", "https://key:hunter2@example.org/builds"}) {
    const auto location = parse_store_location(text);
    REQUIRE_FALSE(location.has_value());
    CHECK_FALSE(contains(location.error().message, "hunter2"));
  }
}

TEST_CASE("both settings files may name a shared store") {
  CHECK(parse_host_settings({"h.yaml", "shared_store: s3://builds/ci/"}, kGiB).value().run.shared_store ==
        "s3://builds/ci");
  CHECK(parse_project_settings({"p.yaml", "shared_store: /mnt/ci"}, kGiB).value().shared_store == "/mnt/ci");
  CHECK(parse_project_settings({"p.yaml", "\nshared_store: ci"}, kGiB)
            .error()
            .message.starts_with("p.yaml:2:"));
}

}  // namespace leakwatch
