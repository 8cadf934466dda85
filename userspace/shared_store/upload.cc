#include "shared_store/upload.h"

#include <fmt/core.h>

#include "codec/incident.h"
#include "codec/json.h"
#include "codec/report.h"
#include "model/text.h"
#include "render/gzip.h"
#include "render/json.h"
#include "shared_store/layout.h"
#include "shared_store/tables.h"
#include "shared_store/variables.h"

namespace leakwatch {
namespace {

class UploadBuilder {
 public:
  UploadBuilder(std::string_view kind, const std::string& id, double started_at)
      : upload_(Upload{fmt::format("{}-{}", kind, id)}), id_(id), started_at_(started_at) {
    if (!is_storable_id(id))
      upload_ = fail(fmt::format("'{}' is not an id that leakwatch gives", printable(shorten(id, 60))));
  }

  void add_compressed(std::string key, std::string text) {
    if (!upload_) return;
    auto packed = gzip(without_credentials(std::move(text)));
    if (packed) return upload_->contents.push_back({std::move(key), std::move(*packed)});
    upload_ = fail(packed.error());
  }

  void add_rows(std::string_view table, std::string rows) {
    if (!rows.empty()) add_compressed(table_key(table, started_at_, id_), std::move(rows));
  }

  void add_entry(std::string key, const Json& json) {
    if (upload_) upload_->entries.push_back({std::move(key), without_credentials(dump(json)) + '\n'});
  }

  Result<Upload> finish() { return std::move(upload_); }

 private:
  Result<Upload> upload_;
  std::string id_;
  double started_at_;
};

}  // namespace

Bytes Upload::bytes() const {
  Bytes total = 0;
  for (const auto* objects : {&contents, &entries}) {
    for (const StoredObject& object : *objects) total += std::ssize(object.body);
  }
  return total;
}

Result<> Upload::write_to(ObjectStore& store) const {
  return store.put(contents).and_then([&] { return store.put(entries); });
}

Result<Upload> upload_of_run(const Report& report) {
  const Run& run = report.run;
  UploadBuilder builder("run", run.id, run.started_at);
  builder.add_compressed(document_key(kReportFolder, run.id), report_json(report));
  builder.add_rows("runs", run_row(report));
  builder.add_rows("tests", test_rows(report));
  builder.add_rows("findings", finding_rows(report));
  builder.add_rows("shards", shard_rows(run));
  builder.add_entry(run_index_key(run), run);
  if (can_be_baseline(run)) builder.add_entry(baseline_key(run), Json::object());
  return builder.finish();
}

Result<Upload> upload_of_incident(const IncidentRecord& record) {
  const Incident& incident = record.incident;
  UploadBuilder builder("incident", incident.id, incident.started_at);
  builder.add_compressed(document_key(kExportFolder, incident.id), incident_json(record));
  builder.add_rows("incidents", incident_row(record));
  builder.add_entry(incident_index_key(incident), incident);
  return builder.finish();
}

Result<Upload> upload_of_layout() {
  UploadBuilder builder("layout", "1", 0);
  for (const char* table : kTableNames) builder.add_compressed(table_key(table, 0, "empty"), "");
  builder.add_entry(kLayoutKey, {{"layout", 1}});
  return builder.finish();
}

}  // namespace leakwatch
