#include "render/read_report.h"

#include <fmt/core.h>

#include <istream>

#include "codec/incident.h"
#include "codec/json.h"
#include "codec/report.h"
#include "model/text.h"
#include "render/json.h"
#include "render/json_input.h"

namespace leakwatch {
namespace {

constexpr int kDeepestReport = 32;
constexpr int kMostKeysOfReport = 1000;
constexpr std::int64_t kMostValuesOfRow = 2'000'000;  // a finding may name every one of 500,000 tests
constexpr auto kHowToGetReport =
    "make one with `leakwatch run --json FILE` or `leakwatch report --format json`";

auto not_a_report(std::string_view why) {
  return fail(fmt::format("is not a leakwatch report: {}", why), kHowToGetReport);
}

auto out_of_memory(const JsonInput& input) {
  return fail(fmt::format("does not fit in the memory that this process may use, after {}",
                          format_size(input.bytes_read())),
              "check that it is the right file, or raise the limit");
}

// The files that are most often given by mistake.
Result<> check_opening(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      text.substr(0, 2).find('\0') != text.npos) {
    return fail("is in UTF-16, or is not text", "save it as UTF-8");
  }
  if (text.starts_with("\x1f\x8b") || text.starts_with("PK\x03\x04")) {
    return fail("is compressed", "unpack it first");
  }
  text = trim(text);
  if (text.empty()) return fail("is empty", kHowToGetReport);
  if (text.starts_with('<')) return not_a_report("it is HTML or XML");
  if (text.starts_with('[')) return not_a_report("it is a list");
  if (text.starts_with("version https://git-lfs")) return fail("is a Git LFS pointer", "run `git lfs pull`");
  if (!text.starts_with('{')) return not_a_report("it does not begin with '{'");
  return {};
}

Result<> check_shape(const Json& json) {
  if (!json.contains("schema")) return not_a_report("it has no \"schema\"");
  const Json& schema = json["schema"];
  if (!schema.is_number()) return not_a_report("its \"schema\" is not a number");
  if (schema != kSchemaVersion) {
    return fail(
        fmt::format("has schema {}, and this leakwatch reads schema {}", dump(schema), kSchemaVersion),
        "use the leakwatch that wrote it, or make the report again");
  }
  for (const char* key : {"run", "tests", "findings"}) {
    if (!json.contains(key)) return not_a_report(fmt::format("it has no \"{}\"", key));
  }
  if (!json["run"].contains("verdict")) return not_a_report("its run has no \"verdict\"");
  return {};
}

// The library says what type it wanted but not where, so each key is tried by itself to find out.
template <typename Row>
Row decode_row(const Json& json, std::string_view noun) {
  if (auto row = decode<Row>(json)) return std::move(*row);
  for (const auto& [key, value] : json.items()) {
    if (decode<Row>(Json{{key, value}})) continue;
    throw std::invalid_argument(
        fmt::format("\"{}\" of {} cannot be {}", key, noun, shorten(dump(value), 60)));
  }
  return json.get<Row>();
}

// Takes each row of a long list out of the tree as soon as it is parsed, which keeps the tree small.
class RowCollector {
 public:
  bool keep(int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kDeepestReport) throw std::invalid_argument("it is nested too deeply");
    if (++values_ > kMostValuesOfRow)
      throw std::invalid_argument(fmt::format("its \"{}\" is too large", list_));
    if (depth == 1 && event == Json::parse_event_t::key) {
      list_ = parsed.get<std::string>();
      values_ = 0;
      if (++keys_ > kMostKeysOfReport) throw std::invalid_argument("it has too many keys");
      if (list_ == "incident") throw std::invalid_argument("it is an incident");
      return list_ == "schema" || known_keys_.contains(list_);
    }
    if (depth != 2 || event != Json::parse_event_t::object_end) return true;
    if (list_ == "tests") {
      if (!parsed.contains("name")) throw std::invalid_argument("a test has no \"name\"");
      rows.tests.push_back(decode_row<Test>(parsed, "a test"));
    } else if (list_ == "findings") {
      if (!parsed.contains("kind") || !parsed.contains("severity")) {
        throw std::invalid_argument("a finding has no \"kind\" or no \"severity\"");
      }
      rows.findings.push_back(decode_row<Finding>(parsed, "a finding"));
    } else if (list_ == "processes") {
      rows.processes.push_back(decode_row<Process>(parsed, "a process"));
    } else if (list_ == "containers") {
      rows.containers.push_back(decode_row<Container>(parsed, "a container"));
    } else if (list_ == "timeline") {
      rows.timeline.push_back(decode_row<Point>(parsed, "a point"));
    } else {
      return list_ == "run" || list_ == "workers" || list_ == "shared_memory" || list_ == "files" ||
             list_ == "leftovers";
    }
    values_ = 0;
    return false;
  }

  Report rows;

 private:
  const Json known_keys_ = Report();
  std::string list_;
  int keys_ = 0;
  std::int64_t values_ = 0;  // since the last row
};

Result<IncidentRecord> parse_incident_from(JsonInput& input) {
  const Json known_keys = IncidentRecord();
  const auto keep = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kDeepestReport) throw std::invalid_argument("it is nested too deeply");
    if (depth != 1 || event != Json::parse_event_t::key) return true;
    return parsed == "schema" || known_keys.contains(parsed.get<std::string>());
  };
  try {
    if (input.opening().find('{') > 16) throw std::invalid_argument("it does not begin with '{'");
    std::istream stream(&input);
    const Json json = Json::parse(stream, keep);
    if (!json.contains("incident") || !json.contains("schema"))
      throw std::invalid_argument("it has no \"incident\" or no \"schema\"");
    if (json["schema"] != kSchemaVersion)
      throw std::invalid_argument("it has schema " + dump(json["schema"]));
    return json.get<IncidentRecord>();
  } catch (const std::bad_alloc&) {
    return out_of_memory(input);
  } catch (const std::exception& error) {
    return fail("is not a leakwatch incident: " + reason_of(error),
                "make one with `leakwatch export --format json`");
  }
}

Result<Report> parse_report_from(JsonInput& input) {
  if (auto opening = check_opening(input.opening()); !opening) return fail(opening.error());
  try {
    RowCollector collector;
    std::istream stream(&input);
    const Json json = Json::parse(stream, [&](int depth, Json::parse_event_t event, Json& parsed) {
      return collector.keep(depth, event, parsed);
    });
    if (auto shape = check_shape(json); !shape) return fail(shape.error());
    decode_row<Run>(json["run"], "the run");
    auto report = decode_row<Report>(json, "the report");
    report.findings = std::move(collector.rows.findings);
    report.tests = std::move(collector.rows.tests);
    report.processes = std::move(collector.rows.processes);
    report.containers = std::move(collector.rows.containers);
    report.timeline = std::move(collector.rows.timeline);
    return report;
  } catch (const Json::parse_error& error) {
    if (input.ends_before(error.byte)) {
      return fail(fmt::format("is cut short: it ends after {}", count_of(input.bytes_read(), "byte")),
                  "copy or download it again");
    }
    return fail("is not valid JSON: " + reason_of(error));
  } catch (const std::bad_alloc&) {
    return out_of_memory(input);
  } catch (const std::exception& error) {
    return not_a_report(reason_of(error));
  }
}

template <typename Parsed>
Result<Parsed> read_json_file(const std::string& path, Result<Parsed> (*parse)(JsonInput&)) {
  JsonInput input(path, kLargestReport);
  Result<Parsed> parsed = parse(input);
  if (!input.outcome()) parsed = fail(input.outcome().error());
  if (!parsed) parsed.error().message = fmt::format("{} {}", printable(path), parsed.error().message);
  return parsed;
}

}  // namespace

Result<Report> parse_report(std::string_view text) {
  JsonInput input(text);
  return parse_report_from(input);
}

Result<Report> read_report(const std::string& path) { return read_json_file(path, parse_report_from); }

Result<IncidentRecord> parse_incident(std::string_view text) {
  JsonInput input(text);
  return parse_incident_from(input);
}

Result<IncidentRecord> read_incident(const std::string& path) {
  return read_json_file(path, parse_incident_from);
}

}  // namespace leakwatch
