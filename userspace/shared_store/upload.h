#pragma once

#include <string>
#include <vector>

#include "model/incident.h"
#include "shared_store/objects/object_store.h"

namespace leakwatch {

// The objects of one run, or of one incident as it stands. Writing them twice does no harm.
struct Upload {
  std::string name;  // "run-ID" or "incident-ID". A later one of that name replaces it
  std::vector<StoredObject> contents;
  std::vector<StoredObject> entries;  // of the indexes

  Bytes bytes() const;

  // The entries go last, so that whatever a reader finds listed is there.
  Result<> write_to(ObjectStore& store) const;
};

Result<Upload> upload_of_run(const Report& report);
Result<Upload> upload_of_incident(const IncidentRecord& record);

// What a new store begins with: its layout's version, and an empty file in each table, without which a SQL
// engine refuses the table.
Result<Upload> upload_of_layout();

}  // namespace leakwatch
