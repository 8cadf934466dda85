#pragma once

#include <functional>
#include <string>

#include "codec/json.h"
#include "judge/findings/groups.h"
#include "model/text.h"
#include "render/test_finder.h"

// The parts of a page's data that only a report has. page/types.d.ts describes each.
namespace leakwatch {

inline std::string page_text(std::string_view text, std::size_t limit) {
  return printable(text.size() <= limit ? text : shorten(text, limit));
}

template <typename Rows, typename Figure>
Json column_of(const Rows& rows, Figure figure) {
  Json column = Json::array();
  for (const auto& row : rows) column.push_back(std::invoke(figure, row));
  return column;
}

// The samples of the tests that matter most, within a bound for them all.
Json test_points_json(const Report& report, const Timeline& timeline);
Json leftovers_json(const Report& report, const TestFinder& tests);
Json containers_json(const Report& report, const TestFinder& tests);
Json findings_json(std::span<const FindingGroup> groups, const TestFinder& tests);
Json processes_json(const Report& report, const TestFinder& tests, std::size_t longest_name);
Json origins_json(std::span<const FindingGroup> groups, const Run& run);

}  // namespace leakwatch
