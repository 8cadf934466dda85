#include <fmt/core.h>

#include <algorithm>

#include "judge/pressure/wording.h"
#include "model/text.h"
#include "render/phrases.h"
#include "top/figures.h"
#include "top/paint/parts.h"

namespace leakwatch {
namespace {

constexpr std::size_t kAlertsShown = 2;
constexpr double kFarForecastSeconds = 3600;
constexpr int kRoomBesideMeter = 56;  // its name and brackets, and the longest forecast

TerminalStyle style_of_share(double share, double warning, double critical) {
  return share >= critical  ? TerminalStyle::critical
         : share >= warning ? TerminalStyle::warning
                            : TerminalStyle::good;
}

std::string describe_activity(const LiveSnapshot& snapshot) {
  std::int64_t tests = 0;
  for (const RunNow& run : snapshot.runs) tests += run.test_count;
  return fmt::format("{}, {} so far", count_of(std::ssize(snapshot.runs), "run"), count_of(tests, "test"));
}

void paint_title(Canvas& canvas, const TopState& state) {
  const auto& snapshot = state.shown().snapshot;
  canvas.line().text("leakwatch", TerminalStyle::accent);
  if (snapshot) canvas.text("  ").text(shorten(snapshot->host.name, 24), TerminalStyle::strong);
  if (state.past) {
    canvas.text("  ")
        .text(" HISTORY ", TerminalStyle::cursor)
        .at_right(utc_date(state.past->time), TerminalStyle::strong);
  } else if (snapshot) {
    canvas.text("  ").text(describe_activity(*snapshot), TerminalStyle::faint);
    if (state.held) canvas.text("  ").text(" PAUSED ", TerminalStyle::cursor);
    canvas.at_right(utc_time(snapshot->time) + " UTC", TerminalStyle::faint);
  }
}

void paint_meter(Canvas& canvas, std::string_view name, Bytes used, Bytes total, double warning,
                 double critical) {
  const int width = std::clamp(canvas.columns() - kRoomBesideMeter, 12, 60);
  const std::string figures = total > 0  ? fmt::format("{}/{}", short_size(used), short_size(total))
                              : used > 0 ? short_size(used)
                                         : "none";
  const int room = std::max(width - static_cast<int>(figures.size()) - 1, 0);
  const double share =
      total > 0 ? std::clamp(static_cast<double>(used) / static_cast<double>(total), 0.0, 1.0) : 0;
  std::string bar;
  for (int cell = 0; cell < share * room; ++cell) bar += canvas.glyphs().bar;
  canvas.line().cell(name, 4, Fit::start, TerminalStyle::accent).text("[", TerminalStyle::strong);
  canvas.cell(bar, room, Fit::start, style_of_share(share, warning, critical));
  canvas.cell(figures, width - room, Fit::right).text("]", TerminalStyle::strong).text("  ");
}

void paint_pressure(Canvas& canvas, const HostNow& host) {
  canvas.text("Pressure ", TerminalStyle::accent);
  if (!host.pressure) return (void)canvas.text("-", TerminalStyle::faint);
  canvas.text(fmt::format("{:.0f}%", 100 * *host.pressure), style_of_share(*host.pressure, 0.05, 0.25));
  canvas.text(" of the time stalled", TerminalStyle::faint);
}

void paint_forecast(Canvas& canvas, const HostNow& host) {
  canvas.text("Forecast ", TerminalStyle::accent);
  if (!host.forecast) return (void)canvas.text("-", TerminalStyle::faint);
  const Forecast& forecast = *host.forecast;
  if (!forecast.level && forecast.seconds_left.value_or(kFarForecastSeconds) >= kFarForecastSeconds) {
    canvas.text("steady", TerminalStyle::good)
        .text(fmt::format(", {} to spare", format_size(forecast.headroom_bytes)), TerminalStyle::faint);
    return;
  }
  const TerminalStyle style = !forecast.level                          ? TerminalStyle::plain
                              : forecast.level == AlertLevel::critical ? TerminalStyle::critical
                                                                       : TerminalStyle::warning;
  canvas.text(trim(alert_headline("", forecast)), style);
}

void paint_alerts(Canvas& canvas, const std::vector<Notice>& alerts) {
  for (std::size_t i = 0; i < std::min(alerts.size(), kAlertsShown); ++i) {
    const bool is_last = i + 1 == kAlertsShown && alerts.size() > kAlertsShown;
    const std::string more = is_last ? fmt::format(" (and {} more)", alerts.size() - kAlertsShown) : "";
    const char* level = alerts[i].level == AlertLevel::critical ? "CRITICAL" : "WARNING";
    canvas.paragraph(fmt::format("{}{} {}", level, more, alerts[i].message), i == 0 ? 2 : 1,
                     TerminalStyle::banner);
  }
}

void paint_incident(Canvas& canvas, const Incident& incident) {
  canvas.line().text(fmt::format("Incident {} ({})", incident.id, name_of(incident.kind)),
                     TerminalStyle::critical);
  if (!incident.culprits.empty())
    canvas.text(": ").cell(describe_suspect(incident.culprits.front()), canvas.room(), Fit::end,
                           TerminalStyle::strong);
}

}  // namespace

void paint_header(Canvas& canvas, const TopState& state) {
  paint_title(canvas, state);
  const auto& snapshot = state.shown().snapshot;
  if (snapshot) {
    const HostNow& host = snapshot->host;
    paint_meter(canvas, "Mem", host.total_bytes - host.available_bytes, host.total_bytes, 0.75, 0.9);
    paint_forecast(canvas, host);
    paint_meter(canvas, "Swap", host.swap_used_bytes, host.swap_total_bytes, 0.1, 0.5);
    paint_pressure(canvas, host);
    paint_alerts(canvas, snapshot->alerts);
  }
  if (state.past && state.past->incident) paint_incident(canvas, *state.past->incident);
  if (!state.link_trouble.empty() && !state.past)
    canvas.paragraph(state.link_trouble, 2, TerminalStyle::banner);
}

}  // namespace leakwatch
