#include "render/read_report.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "codec/incident.h"
#include "codec/json.h"
#include "codec/report.h"
#include "model/fd.h"
#include "model/text.h"
#include "render/json.h"

namespace leakwatch {
namespace {

constexpr int kDeepestReport = 32;
constexpr auto kHowToGetReport =
    "make one with `leakwatch run --json FILE` or `leakwatch report --format json`";

auto not_a_report(std::string_view why) {
  return fail(fmt::format("is not a leakwatch report: {}", why), kHowToGetReport);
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
  if (json.contains("incident")) return not_a_report("it is an incident");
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
    if (depth == 1 && event == Json::parse_event_t::key) list_ = parsed.get<std::string>();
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
    } else if (list_ == "timeline") {
      rows.timeline.push_back(decode_row<Point>(parsed, "a point"));
    } else {
      return list_ == "run";
    }
    return false;
  }

  Report rows;

 private:
  std::string list_;
};

Result<std::string> read_bounded(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return fail_errno("cannot be opened");
  const auto too_large = fail(fmt::format("is larger than {}", format_size(kLargestReport)));
  if (status.st_size > kLargestReport) return too_large;
  std::string text;
  text.reserve(status.st_size);
  std::array<char, 64 * kKiB> block{};
  while (const ssize_t length = ::read(file.get(), block.data(), block.size())) {
    if (length < 0 && errno == EINTR) continue;
    if (length < 0) return fail_errno("cannot be read");
    if (std::ssize(text) + length > kLargestReport) return too_large;
    text.append(block.data(), length);
    if (text.front() == '\0') break;  // a device such as /dev/zero
  }
  return text;
}

Result<IncidentRecord> parse_incident(std::string_view text) {
  auto record = parse_json(text).and_then([](const Json& json) -> Result<IncidentRecord> {
    if (!json.contains("incident") || !json.contains("schema"))
      return fail("it has no \"incident\" or no \"schema\"");
    if (json["schema"] != kSchemaVersion) return fail("it has schema " + dump(json["schema"]));
    return decode<IncidentRecord>(json);
  });
  if (record) return record;
  return fail("is not a leakwatch incident: " + printable(shorten(record.error().message, 200)),
              "make one with `leakwatch export --format json`");
}

auto about_file(const std::string& path) {
  return [&path](Error error) {
    error.message = fmt::format("{} {}", printable(path), error.message);
    return error;
  };
}

}  // namespace

Result<Report> parse_report(std::string_view text) {
  if (auto opening = check_opening(text); !opening) return fail(opening.error());
  try {
    RowCollector collector;
    const Json json = Json::parse(text, [&](int depth, Json::parse_event_t event, Json& parsed) {
      return collector.keep(depth, event, parsed);
    });
    if (auto shape = check_shape(json); !shape) return fail(shape.error());
    decode_row<Run>(json["run"], "the run");
    auto report = decode_row<Report>(json, "the report");
    report.findings = std::move(collector.rows.findings);
    report.tests = std::move(collector.rows.tests);
    report.processes = std::move(collector.rows.processes);
    report.timeline = std::move(collector.rows.timeline);
    return report;
  } catch (const Json::parse_error& error) {
    if (error.byte > trim(text).size()) {
      return fail(fmt::format("is cut short: it ends after {}", count_of(std::ssize(text), "byte")),
                  "copy or download it again");
    }
    return fail("is not valid JSON: " + reason_of(error));
  } catch (const std::exception& error) {
    return not_a_report(reason_of(error));
  }
}

Result<Report> read_report(const std::string& path) {
  return read_bounded(path).and_then(parse_report).map_error(about_file(path));
}

Result<IncidentRecord> read_incident(const std::string& path) {
  return read_bounded(path).and_then(parse_incident).map_error(about_file(path));
}

}  // namespace leakwatch
