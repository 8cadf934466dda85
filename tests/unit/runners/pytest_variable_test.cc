#include <doctest/doctest.h>
#include <rapidcheck.h>

#include "model/text.h"
#include "runners/marker.h"
#include "runners/python/pytest_variable.h"

namespace leakwatch {
namespace {

// "" stands for unsetting the variable.
std::string boundaries_from_variable(std::initializer_list<const char*> values) {
  PytestVariable variable;
  std::vector<TestBoundary> boundaries;
  for (const char* value : values) variable.parse(value, "enclosing", boundaries);
  std::string spelled;
  for (const TestBoundary& boundary : boundaries) {
    spelled += (boundary.verb == TestBoundary::Verb::begin ? " +"
                : boundary.verb == TestBoundary::Verb::end ? " -"
                                                           : " ~") +
               boundary.name;
  }
  return spelled;
}

}  // namespace

TEST_CASE("pytest's variable brackets a test, whatever the test does to its environment") {
  CHECK(boundaries_from_variable({"a (setup)", "a (call)", "a (teardown)", ""}) == " +a -a");
  CHECK(boundaries_from_variable({"skipped (teardown)", ""}) == " +skipped -skipped");
  CHECK(boundaries_from_variable({"a (setup)", "a (call)", "", "a (call)", "a (teardown)", ""}) == " +a -a");
  CHECK(boundaries_from_variable({"a (teardown)", "b (setup)"}) == " +a -a +b");
  CHECK(boundaries_from_variable({"a (teardown)", "", "b (teardown)", "", "a (setup)", ""}) ==
        " +a -a +b -b ~b -b");
  CHECK(boundaries_from_variable({"enclosing (call)", ""}).empty());
}

TEST_CASE("any name survives the marker") {
  CHECK(rc::check([](const std::string& name) {
    const auto boundary = parse_marker(marker_path("end", name).substr(kMarkerPrefix.size()));
    RC_ASSERT(boundary && boundary->verb == TestBoundary::Verb::end && boundary->name == repair_utf8(name));
  }));
  const std::string start(2000, 'x');
  CHECK(marker_path("end", start + "a") != marker_path("end", start + "b"));
  CHECK(parse_marker("1/begin/100% %4")->name == "100% %4");
}

}  // namespace leakwatch
