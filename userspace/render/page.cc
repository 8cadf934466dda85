#include "render/page.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/embedded.h"
#include "model/text.h"
#include "model/version.h"
#include "render/comparison.h"
#include "render/describe.h"
#include "render/document/html.h"
#include "render/gzip.h"
#include "render/history.h"
#include "render/page_data.h"

namespace leakwatch {

std::span<const EmbeddedFile> page_files();

namespace {

constexpr std::size_t kMomentsCharted = 12'000;       // more than the runs of any history
constexpr std::size_t kLargestPlainData = 1'000'000;  // below it, names can be found with grep
constexpr std::size_t kLargestData = 8'000'000;
constexpr double kSecondsShownBefore = 120;

std::string page_files_ending(std::string_view extension) {
  std::string text;
  for (const EmbeddedFile& file : page_files()) {
    if (file.path.ends_with(extension)) text += file.content;
  }
  return text;
}

// The page's modules become one, so their imports are not needed.
std::string page_script() {
  const std::string modules = page_files_ending(".js");
  std::string script;
  bool in_import = false;
  for (const std::string_view line : split(modules, '\n')) {
    in_import = in_import || line.starts_with("import ");
    if (!in_import) script.append(line) += '\n';
    if (line.ends_with(';')) in_import = false;
  }
  return script;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t length = std::min<std::size_t>(bytes.size() - at, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < length; ++i)
      bits |= static_cast<unsigned char>(bytes[at + i]) << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i) text += i <= length ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

// Without a '<', nothing in the data can end its element.
Result<std::string> data_element(std::string_view json) {
  if (json.size() > kLargestPlainData) {
    return gzip(json).map([](const std::string& packed) {
      return fmt::format(R"(<script id="data" type="application/gzip">{}</script>)", base64(packed));
    });
  }
  std::string inert;
  for (const char& c : json) inert += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return fmt::format(R"(<script id="data" type="application/json">{}</script>)", inert);
}

// Names are shortened only where the page would be too large otherwise.
Result<std::string> data_that_fits(const PageData& data, const TestFinder& tests) {
  Result<std::string> element;
  for (const std::size_t longest_name : {1000, 120, 40}) {
    element = data_element(page_json(data, tests, longest_name));
    if (!element || element->size() <= kLargestData) break;
  }
  return element;
}

Result<std::string> page_of(const Document& document, PageData data) {
  thin(data.timeline, kMomentsCharted);
  const TestFinder tests(data.timeline);
  const TestNumbers numbers = [&](const TestReference& test) { return tests.find(test); };
  const std::string verdict = document.badge.word.empty() ? "" : document.badge.word + ": ";
  return data_that_fits(data, tests).map([&](const std::string& element) {
    return fmt::format(fmt::runtime(page_files_ending(".html")),
                       fmt::arg("title", escape_html(verdict + plain(document.title))),
                       fmt::arg("style", page_files_ending(".css")),
                       fmt::arg("header", header_html(document, numbers)),
                       fmt::arg("sections", blocks_html(document, numbers)), fmt::arg("version", version()),
                       fmt::arg("data", element), fmt::arg("script", page_script()));
  });
}

// Half an hour would squeeze a sudden incident into a few pixels: open a little before its cause.
std::int64_t opening_of(const IncidentRecord& record, const Timeline& timeline) {
  const std::int64_t began = to_micros(record.incident.started_at - timeline.origin);
  std::int64_t cause = began;
  for (const Bar& bar : timeline.bars) {
    if (bar.blamed) cause = std::min(cause, bar.start_micros);
  }
  return std::min(began - to_micros(kSecondsShownBefore), cause - (began - cause) / 4);
}

}  // namespace

Result<std::string> report_page(const Report& report) {
  return page_of(describe_report(report, Medium::page), {.timeline = timeline_of(report), .report = &report});
}

Result<std::string> incident_page(const IncidentRecord& record) {
  PageData data{.timeline = timeline_of(record), .is_incident = true};
  data.open_micros = opening_of(record, data.timeline);
  return page_of(describe_incident(record, Medium::page), std::move(data));
}

Result<std::string> comparison_page(const Report& before, const Report& after) {
  return page_of(describe_comparison(compare_runs(before, after), Medium::page),
                 {.timeline = timeline_of(before, after), .report = &after});
}

Result<std::string> history_page(std::string_view test, std::span<const HistoryEntry> entries) {
  Document document = describe_history(test, entries);
  document.story.insert(document.story.begin(),
                        fmt::format("{} in {}", document.title, count_of(std::ssize(entries), "run")));
  document.title = "leakwatch history of " + document.title;
  return page_of(document, {.timeline = timeline_of(entries), .runs = entries});
}

}  // namespace leakwatch
