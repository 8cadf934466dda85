#include "container_api/profiles.h"

#include <doctest/doctest.h>

#include "container_api/containers.h"

namespace leakwatch {
namespace {

TEST_CASE("a listing gives the container's own name, its image and how it is reached") {
  const ContainerProfile profile = profile_in_listing(R"([{"Id": "other", "Names": ["/no"]},
    {"Id": "abc", "Names": ["/web/db", "/db"], "Image": "postgres:16", "State": "running",
     "Ports": [{"PrivatePort": 5432, "PublicPort": 32768}, {"PrivatePort": 9}],
     "Labels": {"org.testcontainers.sessionId": "s1", "org.testcontainers.hash": "h"},
     "NetworkSettings": {"Networks": {"bridge": {"IPAddress": "172.17.0.2", "Gateway": "172.17.0.1"}}}}])",
                                                      "abc");
  CHECK((profile.name == "db" && profile.image == "postgres:16" && profile.is_complete));
  CHECK((profile.published_ports == std::vector{32768} && profile.addresses.at(0) == "172.17.0.2"));
  CHECK((profile.reaper_session == "s1" && profile.cleanup == ContainerCleanup::by_its_starter));
}

TEST_CASE("a reaper is known by the engine's socket") {
  const auto cleanup = [](const std::string& image, const std::string& source) {
    return profile_in_listing(
               R"([{"Id": "a", "Image": ")" + image + R"(", "Mounts": [{"Source": ")" + source + R"("}]}])",
               "a")
        .cleanup;
  };
  CHECK(cleanup("testcontainers/ryuk", "/var/run/docker.sock") == ContainerCleanup::is_reaper);
  CHECK(cleanup("janitor", "/var/run/docker.sock") == ContainerCleanup::may_be_reaper);
  CHECK(cleanup("ryuk-docs", "/srv") == ContainerCleanup::by_its_starter);
}

TEST_CASE("an answer of any other shape gives no name") {
  for (const char* answer :
       {"", "<html>", "7", R"({"message": "no"})", "[1, null, []]",
        R"([{"Id": "a", "id": "a", "Names": 3, "names": {}, "Ports": [1], "Labels": [], "metadata": 1,
                                  "Mounts": "x", "NetworkSettings": {"Networks": [2]}}])"}) {
    CHECK((profile_in_listing(answer, "a").name.empty() && profile_in_storage(answer, "a").name.empty()));
  }
}

TEST_CASE("Podman's storage gives the name and the image") {
  const ContainerProfile profile =
      profile_in_storage(R"([{"id": "a", "names": ["db"], "metadata": "{\"image-name\":\"tiny\"}"}])", "a");
  CHECK((profile.name == "db" && profile.image == "tiny"));
}

TEST_CASE("nothing but a whole id is sent to an engine for removal") {
  CHECK(remove_container({"/nonexistent"}, "../images/x").error().message ==
        "'../images/x' is no container's id");
}

}  // namespace
}  // namespace leakwatch
