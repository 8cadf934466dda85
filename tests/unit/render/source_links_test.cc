#include "render/source_links.h"

#include <doctest/doctest.h>

#include "render/document/html.h"

namespace leakwatch {
namespace {

std::string link_of(Job job, const std::string& file = "/ci/shop/api/a b.py") {
  job.commit = job.commit.empty() ? "9fceb02" : job.commit;
  job.workspace = "/ci/shop";
  return SourceLinks(job, "/ci/shop/api").line({"load", file, 7});
}

TEST_CASE("a line links to each kind of host") {
  CHECK(link_of({.system = "github", .url = "https://git.corp/acme/shop/actions/runs/4"}) ==
        "https://git.corp/acme/shop/blob/9fceb02/api/a%20b.py#L7");
  CHECK(link_of({.system = "gitlab", .url = "https://git.corp/a/b/shop/-/jobs/4"}, "a.py") ==
        "https://git.corp/a/b/shop/-/blob/9fceb02/api/a.py#L7");
  for (const char* remote : {"git@github.com:acme/shop.git", "ssh://git@github.com:22/acme/shop.git",
                             "https://ci:***@github.com/acme/shop/"}) {
    CHECK(link_of({.repository = remote}, "../a.py") == "https://github.com/acme/shop/blob/9fceb02/a.py#L7");
  }
  CHECK(link_of({.repository = "git@bitbucket.org:acme/shop.git"}, "a.py") ==
        "https://bitbucket.org/acme/shop/src/9fceb02/api/a.py#lines-7");
  CHECK(link_of({.repository = "https://acme@dev.azure.com/acme/web/_git/shop"}, "a.py")
            .starts_with("https://dev.azure.com/acme/web/_git/shop?path=/api/a.py&version=GC9fceb02&line=7"));
}

TEST_CASE("there is no link to what is not in the repository, or to what is no web page") {
  const Job job{.repository = "git@github.com:acme/shop.git"};
  for (const char* file :
       {"/usr/lib/a.py", "../../a.py", "<string>", "/ci/shop/.venv/lib/site-packages/a.py"})
    CHECK(link_of(job, file).empty());
  CHECK(link_of({.repository = "git@git.corp:acme/shop.git"}).empty());
  CHECK(link_of({.repository = job.repository, .commit = "../../other"}).empty());
  CHECK(link_of({.system = "github", .url = "javascript:alert(1)/actions/runs/4"}).empty());
}

TEST_CASE("a literal is a link only on a page, and a name cannot choose where it leads") {
  const std::string text = test_literal({"a\x1e"
                                         "https://evil\x1f"}) +
                           linked_literal("b", "https://x/\"");
  const TestNumbers numbers = [](const TestReference& test) {
    return test.name == "a\\x1ehttps://evil\\x1f" ? 3 : 0;
  };
  CHECK(plain(text) == "a\\x1ehttps://evil\\x1fb");
  CHECK(inline_html(text) == "<code>a\\x1ehttps://evil\\x1f</code><code>b</code>");
  CHECK(inline_html(text, numbers) ==
        "<a data-test=\"3\"><code>a\\x1ehttps://evil\\x1f</code></a>"
        "<a href=\"https://x/&quot;\" rel=\"noreferrer\"><code>b</code></a>");
}

}  // namespace
}  // namespace leakwatch
