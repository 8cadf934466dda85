#include "cli/find_report.h"

#include <filesystem>

#include "cli/shared_store_access.h"
#include "codec/json.h"
#include "render/read_report.h"
#include "wire/queries.h"

namespace leakwatch {

bool names_a_file(const std::string& reference) {
  std::error_code ignored;
  return reference.find_first_of("./") != std::string::npos ||
         std::filesystem::is_regular_file(reference, ignored);
}

Result<Report> find_report(const std::string& reference, bool shared) {
  if (names_a_file(reference)) return read_report(reference);
  if (shared) return read_shared_store([&](SharedStoreReader& reader) { return reader.report(reference); });
  return ask_store("report", {{"run", reference}}).and_then(parse_report);
}

}  // namespace leakwatch
