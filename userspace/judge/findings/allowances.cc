#include "judge/findings/allowances.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/text.h"

namespace leakwatch {
namespace {

// People write the part that they recognise: "state.db" for "file /tmp/*/state.db".
bool names_object(const Allowance& allowance, std::string_view object) {
  return glob_match(fmt::format("*{}*", allowance.what), object);
}

bool names_test(const Allowance& allowance, std::string_view test, std::string_view package = {}) {
  return allowance.test.empty() || matches_test(allowance.test, test, package);
}

struct CulpritList {
  std::vector<std::string> tests;
  TestPackages packages;

  void add(const std::string& test, const std::string& package) {
    if (tests.empty() || tests.back() != test) tests.push_back(test);
    if (!package.empty()) packages[test].insert(package);
  }
};

void keep_tests(std::vector<Cause>& causes, const std::vector<std::string>& tests) {
  const std::set<std::string_view> kept(tests.begin(), tests.end());
  for (Cause& cause : causes)
    std::erase_if(cause.tests, [&](const std::string& test) { return !kept.contains(test); });
  std::erase_if(causes, [](const Cause& cause) { return cause.tests.empty(); });
}

// Returns whether it covered any of the finding.
bool excuse(const Allowance& allowance, Finding& finding, std::vector<Finding>& split_off) {
  if (finding.severity == Severity::fatal || finding.allowed_because) return false;
  if (allowance.kind.value_or(finding.kind) != finding.kind) return false;
  if (!names_object(allowance, finding.what) && !names_object(allowance, finding.subject)) return false;

  CulpritList covered;
  CulpritList others;
  for (const std::string& test : finding.tests) {
    const auto known = finding.packages.find(test);
    for (const std::string& package :
         known == finding.packages.end() ? std::set<std::string>{""} : known->second)
      (names_test(allowance, test, package) ? covered : others).add(test, package);
  }
  if (covered.tests.empty() && !allowance.test.empty()) return false;

  Finding& excused = others.tests.empty() ? finding : split_off.emplace_back(finding);
  if (!others.tests.empty()) {
    finding.tests = std::move(others.tests);
    finding.packages = std::move(others.packages);
    keep_tests(finding.causes, finding.tests);
    keep_tests(excused.causes, covered.tests);
    excused.count = excused.bytes = std::nullopt;  // the amount is known only for the whole
  }
  excused.tests = std::move(covered.tests);
  excused.packages = std::move(covered.packages);
  excused.severity = Severity::note;
  excused.allowed_because = allowance.reason;
  return true;
}

bool excuse(const Allowance& allowance, Process& process) {
  const bool covered =
      process.ending.kind == EndingKind::running &&
      allowance.kind.value_or(FindingKind::processes) == FindingKind::processes &&
      names_test(allowance, process.test.value_or("")) &&
      (names_object(allowance, "process " + process.program) || names_object(allowance, process.command));
  process.allowed = process.allowed || covered;
  return covered;
}

bool excuse(const Allowance& allowance, LeftFile& file) {
  const bool covered = allowance.kind.value_or(FindingKind::files) == FindingKind::files &&
                       names_test(allowance, file.test.value_or("")) &&
                       names_object(allowance, (file.is_folder ? "folder " : "file ") + file.path);
  file.allowed = file.allowed || covered;
  return covered;
}

bool excuse(const Allowance& allowance, Container& container) {
  const bool covered = container.is_left() && covers(allowance, container);
  container.allowed = container.allowed || covered;
  return covered;
}

}  // namespace

bool covers(const Allowance& allowance, const Container& container) {
  return allowance.kind.value_or(FindingKind::containers) == FindingKind::containers &&
         names_test(allowance, container.test.value_or("")) &&
         (names_object(allowance, container_label(container)) ||
          names_object(allowance, "container of " + container.image));
}

void apply_allowances(Report& report, std::span<const Allowance> allowances) {
  for (const Allowance& allowance : allowances) {
    bool used = false;
    std::vector<Finding> split_off;
    for (Finding& finding : report.findings) used = excuse(allowance, finding, split_off) || used;
    for (Process& process : report.processes) used = excuse(allowance, process) || used;
    for (LeftFile& file : report.files) used = excuse(allowance, file) || used;
    for (Container& container : report.containers) used = excuse(allowance, container) || used;
    std::ranges::move(split_off, std::back_inserter(report.findings));
    if (!used) report.unused_allowances.push_back(allowance.reason);
  }
}

}  // namespace leakwatch
