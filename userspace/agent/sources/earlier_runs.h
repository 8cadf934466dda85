#pragma once

#include "store/leftovers.h"

namespace leakwatch {

// A report may be public, so only root's names what others ran.
inline Viewer reader_of_report(const Run& run) { return viewer_for(run.uid, 0); }

// What finished runs left, as far as this run's report may tell. It blocks.
inline std::vector<RunLeftovers> leftovers_before(const Run& run, const std::string& store_directory) {
  return open_store_to_read(store_directory)
      .and_then(
          [&](Database database) { return list_leftovers(database, reader_of_report(run), run.boot_id, ""); })
      .value_or(std::vector<RunLeftovers>());
}

}  // namespace leakwatch
