#include "model/units.h"

#include <doctest/doctest.h>

namespace leakwatch {

TEST_CASE("sizes are binary however they are spelled") {
  for (const char* text : {"400M", "400MiB", "400 mb", " 400Mi ", "409600k", "419430400"}) {
    CHECK(parse_size(text).value() == 400 * kMiB);
  }
  CHECK(parse_size("1.5 GiB").value() == 1536 * kMiB);
}

TEST_CASE("what is no size is refused, by name") {
  for (const char* text : {"", "M", "-1G", "1e9", "4 apples", "1,5G", "1G 2M", "inf", "9999999999T"}) {
    CHECK_FALSE(parse_size(text).has_value());
  }
  CHECK(parse_size("lots").error().message == "'lots' is not a size");
}

TEST_CASE("durations need a unit") {
  CHECK(parse_duration("500ms").value() == 500ms);
  CHECK(parse_duration("2m").value() == 2min);
  CHECK(parse_duration("1h30m").value() == 90min);
  CHECK(parse_duration("30 Days").value() == 720h);
  for (const char* text : {"", "3", "s", "-3s", "3 fortnights"})
    CHECK_FALSE(parse_duration(text).has_value());
}

TEST_CASE("figures are written for people") {
  CHECK(format_size(512) == "512 B");
  CHECK(format_size(78 * kMiB) == "78 MiB");
  CHECK(format_size(kMiB - 1) == "1.0 MiB");
  CHECK(format_size(4260 * kMiB) == "4.16 GiB");
  CHECK(format_size(-150 * kMiB) == "-150 MiB");
  CHECK(format_duration(0.25) == "250 ms");
  CHECK(format_duration(40) == "40 s");
  CHECK(count_of(1, "test") == "1 test");
  CHECK(count_of(1234567, "process") == "1,234,567 processes");
}

TEST_CASE("no size or time is too large to reckon with") {
  CHECK_FALSE(parse_size("3000000T"));
  CHECK(from_seconds(1e300) == from_seconds(4e9));
  CHECK(from_seconds(-1e300) < 0s);
}

}  // namespace leakwatch
