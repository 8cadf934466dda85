#pragma once

#include <string>
#include <vector>

#include "model/report.h"
#include "render/document/document.h"
#include "render/source_links.h"

// Wording that several documents share. What a user wrote comes back marked as a literal.
namespace leakwatch {

std::string utc_time(double unix_seconds);  // "03:12:45"
std::string utc_date(double unix_seconds);  // "2026-09-21 03:12:45 UTC"

// "a", "a and b", "a, b and c".
std::string joined_with_and(const std::vector<std::string>& items);

// The first `shown` names, and how many more there are.
std::string some_names(const std::vector<std::string>& names, std::size_t shown);

std::string amount_of(const Finding& finding);    // "36 handles", "2 processes, 40 MiB"
std::string headline_of(const Finding& finding);  // what, and how much
std::string blame_of(const Finding& finding);     // "a and 11 more tests", "one of a and b"
std::string victims_of(const Finding& finding);   // empty where they are just its own tests
std::string job_of(const Job& job);               // "acme/shop main 1a2b3c4d"
std::string commit_of(const Job& job);

// "client.py:7", relative to `directory` if it lies below that. Not yet made printable.
std::string place_of(const Frame& frame, std::string_view directory);
// "dial_backend (client.py:7)": the line that made the most of it. Empty if none is known.
std::string origin_of(const Finding& finding, const SourceLinks& links);

Badge badge_of(Verdict verdict);
Badge badge_of(const Report& report);  // its verdict, unless "clean" would promise too much
Badge badge_of(Severity severity);

// Our own advice, with what it has between backticks as literals.
std::string with_code_marked(std::string_view advice);

// "closed only by a finaliser". Empty for what was simply left.
std::string fate_of(const Finding& finding);

// What a run could not see, as sentences.
std::vector<std::string> unchecked_of(const Run& run);
bool saw_only_stand_ins(const Run& run);

struct StackView {
  std::size_t most_lines = 16;
  bool folds = false;  // the runner's and the runtime's outer frames
  FindingKind kind = FindingKind::handles;
  std::string_view directory;
  const SourceLinks* links = nullptr;
};
Listing listing_of(const Stack& stack, const StackView& view = {});

// The file in a name such as "tests/test_db.py::test_saves". Empty where the name holds none.
std::string_view file_of_test(std::string_view name);

}  // namespace leakwatch
