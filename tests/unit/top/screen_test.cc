#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cwchar>

#include "fixtures.h"
#include "top/figures.h"

namespace leakwatch {
namespace {

// As the C library measures it. Negative if some letter cannot be shown.
int cells_in(const ScreenLine& line) {
  std::string text;
  for (const Stroke& stroke : line) text += stroke.text;
  std::wstring wide(text.size(), L'\0');
  const std::size_t letters = std::mbstowcs(wide.data(), text.c_str(), wide.size());
  return letters > wide.size() ? -1 : wcswidth(wide.c_str(), letters);
}

rc::Gen<std::string> awkward_text() {
  const auto piece =
      rc::gen::element<std::string>("a", "test_", "::", " ", "[1]", "漢字", "😀", "e\u0301", "\x1b[2J", "\r\n",
                                    "\xc2\x9b", "\xff", "\xe2\x80\xae", "\xf4\x8f\xbf\xbf");
  return rc::gen::map(rc::gen::container<std::vector<std::string>>(piece), [](const auto& pieces) {
    std::string text;
    for (const std::string& one : pieces) text += one;
    return text;
  });
}

}  // namespace

TEST_CASE("the fastest grower is on top, and the rest of the host makes up the total") {
  const std::string screen = screen_of(state_showing(busy_host()));
  CHECK(comes_before(screen, "test_reconnect", "test_tidy"));
  CHECK(comes_before(screen, "test_tidy", "TestLarge"));
  CHECK(comes_before(screen, "TestLarge", "not in any run"));
  CHECK(comes_before(screen, "not in any run", "total"));
  CHECK(contains(screen, "+300M   +78M"));
}

TEST_CASE("a process of no run is on top when it is the one that grows") {
  LiveSnapshot snapshot = busy_host();
  snapshot.outside.bytes_per_second = 200 * kMiB;
  CHECK(comes_before(screen_of(state_showing(snapshot)), "test_reconnect", "not in any run"));
  snapshot.outside.processes = {{{kGiB, 200 * kMiB}, 41, "dockerd"}};
  CHECK(comes_before(screen_of(state_showing(snapshot)), "41 dockerd", "test_reconnect"));
}

TEST_CASE("the header gives the forecast and the alert") {
  LiveSnapshot snapshot = busy_host();
  snapshot.host.forecast = {.headroom_bytes = 3 * kGiB};
  CHECK(contains(screen_of(state_showing(snapshot)), "steady, 3.00 GiB to spare"));
  snapshot.host.forecast = {.level = AlertLevel::warning, .seconds_left = 41};
  snapshot.alerts = {{.message = "ci-7 will swap: test_reconnect is growing"}};
  const std::string screen = screen_of(state_showing(snapshot));
  CHECK(contains(screen, "in about 40 s"));
  CHECK(contains(screen, "WARNING ci-7 will swap: test_reconnect is growing"));
  snapshot.host.forecast = {.trouble = Trouble::oom_ahead, .seconds_left = 600};
  CHECK(contains(screen_of(state_showing(snapshot)), "will run out of memory in about 10 min"));
}

TEST_CASE("with no run it says what it waits for") {
  CHECK(contains(screen_of(state_showing({})), "Waiting for a test run"));
}

TEST_CASE("a name that does not fit keeps the test's own part, and is whole in the plain table") {
  const std::string name = "tests/integration/storage/test_database.py::TestPool::test_saves[3]";
  LiveSnapshot snapshot;
  snapshot.runs = {run_of("a", "pytest", {test_growing(0, name, 0, 0)})};
  const TopState state = state_showing(snapshot);
  CHECK(contains(screen_of(state), "::test_saves[3]"));
  CHECK_FALSE(contains(screen_of(state), name));
  CHECK(contains(screen_of(state, {200, 24}), name));
  CHECK(contains(print_once(state, true), name));
}

TEST_CASE("figures fit their columns") {
  CHECK(short_size(1023 * kMiB) == "1.0G");
  CHECK(short_change(-78 * kMiB) == "-78M");
  CHECK(short_change(std::nullopt) == "-");
  CHECK(short_count(999'999) == "1.0M");
  CHECK(short_time(3 * 3600 + 300) == "3h05");
}

TEST_CASE("a sparkline shows a rise, and not noise") {
  const Glyphs& glyphs = Canvas(0, true).glyphs();
  CHECK(sparkline(std::vector<Bytes>{900, 0, 100, 400, 700}, 4, 10, glyphs) == "▁▂▅█");
  CHECK(sparkline(std::vector<Bytes>{500, 501, 500}, 4, 100, glyphs) == "▁▁▁");
}

TEST_CASE("a chart keeps a peak that is narrower than a cell") {
  const std::vector<Point> points{{0, 0}, {4.1, 100}, {4.2, 50}, {10, 50}};
  const auto rows = area_chart(points, &Point::bytes, 100, 5, 2, Canvas(0, true).glyphs());
  CHECK(rows == std::vector<std::string>{"  █  ", "▁▁███"});
}

TEST_CASE("whatever the names, keys and size, the screen fits and holds no escape") {
  CHECK(rc::check([] {
    const std::string name = *awkward_text();
    LiveSnapshot snapshot = busy_host();
    snapshot.host.name = name;
    snapshot.alerts = {{.message = name}};
    snapshot.runs.push_back(run_of("cccc", name, {test_growing(0, name, kGiB, kGiB)}));
    snapshot.runs.back().job.name = name;
    snapshot.detail = {{"cccc"}, {},          false,          {{0, 0, 0}, {9, kGiB, 7}},
                       {{name}}, {{name, 3}}, {{{}, 7, name}}};
    TopState state = state_showing(snapshot);

    const ScreenSize size{*rc::gen::inRange(1, 220), *rc::gen::inRange(1, 60)};
    const bool unicode = *rc::gen::arbitrary<bool>();
    for (int keys = 0; keys < 8; ++keys) {
      const auto lines = paint_screen(state, size, unicode);
      RC_ASSERT(std::ssize(lines) == size.rows);
      for (const ScreenLine& line : lines) RC_ASSERT(cells_in(line) >= 0 && cells_in(line) <= size.columns);
      RC_ASSERT(unicode || std::ranges::all_of(plain_text(lines), isascii));
      if (*rc::gen::arbitrary<bool>()) {
        type(state, static_cast<SpecialKey>(*rc::gen::inRange(0, 12)));
      } else {
        type(state, std::string(1, *rc::gen::elementOf(std::string("?s/ -+plx[]"))));
      }
    }
  }));
}

}  // namespace leakwatch
