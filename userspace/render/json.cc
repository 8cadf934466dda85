#include "render/json.h"

#include <fmt/core.h>

#include "codec/incident.h"
#include "codec/json.h"
#include "codec/report.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongRow = 1000;

template <typename Row>
void append_json(std::string& text, const Row& row) {
  text += dump(row);
}

// Writes a list a row at a time: a tree of 100,000 tests would take ten times the memory of its text.
class JsonDocument {
 public:
  JsonDocument& value(std::string_view key, const Json& json) {
    text_ += fmt::format(",\n\"{}\": {}", key, dump(json));
    return *this;
  }

  template <typename Row>
  JsonDocument& list(std::string_view key, const std::vector<Row>& rows) {
    text_ += fmt::format(",\n\"{}\": [", key);
    std::string line;
    for (const Row& row : rows) {
      line.clear();
      append_json(line, row);
      // Room that is never written costs nothing, while growing would hold the text twice.
      if (&row == rows.data())
        text_.reserve(text_.size() + 2 * std::min(line.size(), kLongRow) * rows.size());
      text_.append(&row == rows.data() ? "\n " : ",\n ").append(line);
    }
    text_ += ']';
    return *this;
  }

  std::string finish() { return std::move(text_ += "}\n"); }

 private:
  std::string text_ = fmt::format("{{\"schema\": {}", kSchemaVersion);
};

}  // namespace

std::string report_json(const Report& report) {
  return JsonDocument()
      .value("run", report.run)
      .list("findings", report.findings)
      .value("unused_allowances", report.unused_allowances)
      .list("tests", report.tests)
      .list("processes", report.processes)
      .list("workers", report.workers)
      .list("shared_memory", report.shared_memory)
      .list("files", report.files)
      .list("containers", report.containers)
      .list("leftovers", report.leftovers)
      .list("timeline", report.timeline)
      .finish();
}

std::string incident_json(const IncidentRecord& record) {
  return JsonDocument()
      .value("incident", record.incident)
      .list("holders", record.holders)
      .list("tests", record.tests)
      .list("timeline", record.timeline)
      .finish();
}

}  // namespace leakwatch
