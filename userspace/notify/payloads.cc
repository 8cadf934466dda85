#include "notify/payloads.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "codec/json.h"
#include "codec/pressure.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kSlackCharacters = 3000;
constexpr double kAlertLeaseSeconds = 240;

std::string escape_for_slack(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return escaped;
}

std::string rfc3339(double unix_seconds) {
  const auto whole = static_cast<std::time_t>(unix_seconds);
  std::tm parts{};
  ::gmtime_r(&whole, &parts);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", &parts);
  return text.data();
}

bool is_web_address(std::string_view url) {
  const auto plain = [](char c) { return c > ' ' && c <= '~' && c != '%'; };
  return (url.starts_with("https://") || url.starts_with("http://")) && std::ranges::all_of(url, plain);
}

// Labels are an alert's identity, so whatever changes during an episode is an annotation.
Json alertmanager_alert(const Notice& notice, AlertLevel level, double starts_at, double ends_at) {
  const char* name = notice.trouble == Trouble::test            ? "LeakwatchTest"
                     : notice.trouble == Trouble::handle_limit  ? "LeakwatchHandleLimit"
                     : notice.trouble == Trouble::process_limit ? "LeakwatchProcessLimit"
                     : notice.trouble == Trouble::disk_full     ? "LeakwatchDiskFull"
                                                                : "LeakwatchMemory";
  Json annotations{{"summary", printable(notice.headline)}, {"description", printable(notice.message)}};
  if (!notice.suspects.empty() && notice.suspects.front().test)
    annotations["test"] = printable(*notice.suspects.front().test);
  if (notice.incident) annotations["incident"] = *notice.incident;
  if (!notice.job.url.empty()) annotations["job_url"] = printable(notice.job.url);
  Json alert{{"labels",
              {{"alertname", name},
               {"instance", notice.host},
               {"scope", notice.scope},
               {"severity", name_of(level)}}},
             {"annotations", annotations},
             {"startsAt", rfc3339(starts_at)},
             {"endsAt", rfc3339(ends_at)}};
  // An address that the server cannot parse would make it refuse the alert.
  if (is_web_address(notice.job.url)) alert["generatorURL"] = notice.job.url;
  return alert;
}

}  // namespace

std::string webhook_payload(const Notice& notice) { return dump({{"schema", 1}, {"alert", notice}}); }

// Markup is off, since test names are full of underscores and asterisks.
std::string slack_payload(const Notice& notice) {
  const std::string_view level = notice.resolved ? "resolved" : name_of(notice.level);
  const std::string text =
      fmt::format("[{}] {}", level, shorten(printable(notice.message), kSlackCharacters));
  return dump({{"text", escape_for_slack(text)}, {"mrkdwn", false}, {"unfurl_links", false}});
}

// The severity is a label, to route by. So a critical alert ends the warning that it replaces.
std::string alertmanager_payload(const Notice& notice, double now) {
  const double started_at = std::min(notice.started_at, now);  // the clock may have been set back
  Json alerts = Json::array();
  alerts.push_back(
      alertmanager_alert(notice, notice.level, started_at, notice.resolved ? now : now + kAlertLeaseSeconds));
  if (notice.level == AlertLevel::critical)
    alerts.push_back(alertmanager_alert(notice, AlertLevel::warning, started_at, now));
  return dump(alerts);
}

std::string alertmanager_endpoint(std::string url) {
  constexpr std::string_view kPath = "/api/v2/alerts";
  const std::size_t query_at = std::min(url.find('?'), url.size());
  const std::string query = url.substr(query_at);
  url.resize(query_at);
  while (url.ends_with('/')) url.pop_back();
  if (!url.ends_with(kPath)) url += kPath;
  return url + query;
}

}  // namespace leakwatch
