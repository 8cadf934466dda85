#include "notify/payloads.h"

#include <doctest/doctest.h>

#include "codec/json.h"

namespace leakwatch {
namespace {

TEST_CASE("slack: a test's name cannot ping a channel or forge a link") {
  const Json body = Json::parse(slack_payload({.message = "test[<!channel> & <http://x|y>]\nnext"}));
  CHECK(body["text"] == "[warning] test[&lt;!channel&gt; &amp; &lt;http://x|y&gt;]\\x0anext");
  CHECK(body["mrkdwn"] == false);
}

TEST_CASE("alertmanager: the labels stay the same while the trouble and the suspect change") {
  const Notice first{.host = "ci-7", .scope = "host", .started_at = 1790000000, .suspects = {{.test = "a"}}};
  Notice later = first;
  later.trouble = Trouble::swapping;
  later.suspects = {{.test = "b"}};
  later.resolved = true;
  const Json firing = Json::parse(alertmanager_payload(first, 1790000000)).at(0);
  const Json resolved = Json::parse(alertmanager_payload(later, 1790000060)).at(0);
  CHECK(firing["labels"] == resolved["labels"]);
  CHECK(firing["startsAt"] == "2026-09-21T14:13:20Z");
  CHECK(firing["endsAt"] == "2026-09-21T14:17:20Z");
  CHECK(resolved["endsAt"] == "2026-09-21T14:14:20Z");
}

TEST_CASE("alertmanager: the server's address and the endpoint's both do") {
  CHECK(alertmanager_endpoint("http://am:9093/") == "http://am:9093/api/v2/alerts");
  CHECK(alertmanager_endpoint("http://am/api/v2/alerts") == "http://am/api/v2/alerts");
  CHECK(alertmanager_endpoint("http://am/prefix?key=1") == "http://am/prefix/api/v2/alerts?key=1");
}

}  // namespace
}  // namespace leakwatch
