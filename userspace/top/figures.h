#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/report.h"
#include "top/canvas.h"

// Figures in the few cells that a column has. One that is not known is "-".
namespace leakwatch {

std::string short_size(Bytes bytes);                         // "512K", "78M", "4.2G"
std::string short_change(std::optional<Bytes> bytes);        // "+78M", "-1.0G", "0"
std::string short_count(std::optional<std::int64_t> count);  // "999", "12k"
std::string short_time(double seconds);                      // "0:07", "12:34", "3h05", "2d"

// The job's repository and name; or else the command, with its program's folder left out.
std::string label_of_run(const Job& job, std::string_view command);
std::string label_of_job(const Job& job);

// The last `width` values, from their lowest to their highest. A change below `least_span` stays flat.
std::string sparkline(std::span<const Bytes> values, int width, Bytes least_span, const Glyphs& glyphs);

// One figure of a timeline as `height` rows of `width` cells, top first, from 0 to `most`.
std::vector<std::string> area_chart(std::span<const Point> points, std::int64_t Point::*figure,
                                    std::int64_t most, int width, int height, const Glyphs& glyphs);

}  // namespace leakwatch
