#include "render/junit.h"

#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>
#include <unordered_map>

#include "model/text.h"
#include "render/phrases.h"
#include "render/workers.h"

namespace leakwatch {
namespace {

// GitLab refuses a file of 30 MB. Cases that pass are the first to be left out.
constexpr std::size_t kJunitBudget = 26'000'000;
constexpr std::size_t kCaseMarkup = 160;
constexpr std::size_t kTestsGivenStacks = 10;

// One name, however often it ran: GitLab would keep only the first of several.
struct JunitCase {
  std::string name;
  std::string package;
  double seconds = 0;
  std::string type;  // of the first failure; empty where it passes
  std::string message;
  std::string failure;
  std::string output;
  bool is_error = false;
};

// XML has no way to spell U+FFFE and U+FFFF.
std::string xml_text(std::string text) {
  for (const std::string_view banned : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (auto at = text.find(banned); at != std::string::npos; at = text.find(banned, at)) {
      text.replace(at, banned.size(), "\xef\xbf\xbd");
    }
  }
  return text;
}

std::string finding_details(const Finding& finding, bool with_stacks) {
  std::string text = fmt::format("{}: {}\n", name_of(finding.severity), plain(headline_of(finding)));
  if (finding.one_of) {
    text += fmt::format("From one of {}.\n", plain(some_names(full_test_names(finding), 20)));
  } else if (finding.tests.size() > 1) {
    text += fmt::format("That is the total over {}.\n", count_of(std::ssize(finding.tests), "test"));
  }
  if (const std::string victims = victims_of(finding); !victims.empty())
    text += fmt::format("It harmed {}.\n", plain(victims));
  for (const std::string& chain : finding.held_by) text += fmt::format("Held by {}\n", printable(chain));
  if (!finding.evidence.empty()) text += printable(finding.evidence) + '\n';
  if (!finding.advice.empty()) text += fmt::format("Next: {}\n", printable(finding.advice));
  if (!with_stacks || finding.stacks.empty()) return text;
  const Listing stack = listing_of(finding.stacks.front(), {.folds = true, .kind = finding.kind});
  text += plain(stack.title) + '\n';
  for (const std::string& line : stack.lines) text += fmt::format("  {}\n", plain(line));
  return text;
}

void charge(JunitCase& entry, const Finding& finding, bool with_stacks) {
  const bool fails = finding.severity >= Severity::leak;
  (fails ? entry.failure : entry.output) += finding_details(finding, with_stacks);
  if (!fails || !entry.type.empty()) return;
  entry.type = name_of(finding.kind);
  entry.message = plain(headline_of(finding));
}

// No empty pass: a run that proves nothing is an error.
JunitCase evidence_case(const Report& report) {
  const Run& run = report.run;
  JunitCase entry{.name = "the run was watched"};
  entry.output =
      fmt::format("{}, peak {}\n", count_of(std::ssize(report.tests), "test"), format_size(run.peak_bytes));
  for (const std::string& line : {describe_workers(run), describe_overlap(report)}) {
    if (!line.empty()) entry.output += printable(line) + '\n';
  }
  for (const std::string& gap : run.gaps) entry.output += printable(gap) + '\n';
  for (const std::string& sentence : run.unchecked) entry.output += printable(sentence) + '\n';
  if (saw_only_stand_ins(run)) entry.message = "the tests were not seen one by one";
  if (report.tests.empty()) entry.message = "no test was seen";
  if (run.events_lost > 0) entry.message = count_of(run.events_lost, "event") + " lost";
  if (entry.message.empty()) return entry;
  entry.type = "evidence";
  entry.failure = entry.message;
  entry.is_error = true;
  return entry;
}

std::vector<JunitCase> junit_cases(const Report& report) {
  std::vector<JunitCase> cases{evidence_case(report)};
  std::unordered_map<std::string, std::size_t> indices;
  const auto case_named = [&](const std::string& name, const std::string& package = {}) -> JunitCase& {
    const auto [entry, is_new] = indices.try_emplace(full_test_name(name, package), cases.size());
    if (is_new) cases.push_back({.name = name, .package = package});
    return cases[entry->second];
  };
  for (const Test& test : report.tests) case_named(test.name, test.package).seconds += test.seconds;
  for (const Finding& finding : report.findings) {
    if (finding.tests.empty() || finding.one_of) {  // no test is failed on a guess
      const std::string& subject = finding.subject.empty() ? finding.what : finding.subject;
      charge(case_named(fmt::format("{}: {}", name_of(finding.kind), subject)), finding, true);
      continue;
    }
    for (std::size_t i = 0; i < finding.tests.size(); ++i) {
      const auto known = finding.packages.find(finding.tests[i]);
      for (const std::string& package :
           known == finding.packages.end() ? std::set<std::string>{""} : known->second)
        charge(case_named(finding.tests[i], package), finding, i < kTestsGivenStacks);
    }
  }
  return cases;
}

// "leakwatch.tests.test_db", apart from the suite's own report.
std::string class_name(std::string_view file) {
  std::string name = "leakwatch." + printable(file.empty() ? "run" : file.substr(0, file.rfind('.')));
  std::ranges::replace(name, '/', '.');
  return name;
}

void append_case(pugi::xml_node suite, const JunitCase& entry) {
  const auto set = [](pugi::xml_node node, const char* key, const std::string& text) {
    node.append_attribute(key) = xml_text(text).c_str();
  };
  const std::string_view file = file_of_test(entry.name);
  pugi::xml_node node = suite.append_child("testcase");
  set(node, "classname", entry.package.empty() ? class_name(file) : "leakwatch." + printable(entry.package));
  set(node, "name", printable(entry.name));
  if (!file.empty()) set(node, "file", printable(file));
  set(node, "time", fmt::format("{:.3f}", entry.seconds));
  if (!entry.type.empty()) {
    pugi::xml_node failure = node.append_child(entry.is_error ? "error" : "failure");
    set(failure, "type", entry.type);
    set(failure, "message", entry.message);
    failure.text() = xml_text(entry.failure).c_str();
  }
  if (!entry.output.empty()) node.append_child("system-out").text() = xml_text(entry.output).c_str();
}

// Its size once escaped, or a little more.
std::size_t weight_of(const JunitCase& entry) {
  std::size_t weight = kCaseMarkup + 2 * file_of_test(entry.name).size();
  for (const std::string* text :
       {&entry.name, &entry.package, &entry.message, &entry.failure, &entry.output}) {
    for (const char c : *text) weight += c == '<' || c == '>' || c == '&' || c == '"' || c < ' ' ? 6 : 1;
  }
  return weight;
}

std::vector<const JunitCase*> cases_that_fit(const std::vector<JunitCase>& cases) {
  std::vector<const JunitCase*> kept;
  std::size_t weight = 0;
  for (const bool failing : {true, false}) {
    for (const JunitCase& entry : cases) {
      if (entry.type.empty() == failing) continue;
      weight += weight_of(entry);
      if (weight <= kJunitBudget) kept.push_back(&entry);
    }
  }
  std::ranges::sort(kept);
  return kept;
}

}  // namespace

std::string junit_report(const Report& report) {
  const std::vector<JunitCase> cases = junit_cases(report);
  const std::vector<const JunitCase*> kept = cases_that_fit(cases);
  const auto errors = std::ranges::count_if(kept, &JunitCase::is_error);
  const auto passes = std::ranges::count_if(kept, [](const JunitCase* entry) { return entry->type.empty(); });

  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  declaration.append_attribute("version") = "1.0";
  declaration.append_attribute("encoding") = "UTF-8";
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  suite.append_attribute("name") = "leakwatch";
  suite.append_attribute("tests") = kept.size();
  suite.append_attribute("failures") = std::ssize(kept) - passes - errors;
  suite.append_attribute("errors") = errors;
  suite.append_attribute("time") = fmt::format("{:.3f}", report.run.seconds).c_str();
  for (const JunitCase* entry : kept) append_case(suite, *entry);
  if (const auto left_out = std::ssize(cases) - std::ssize(kept); left_out > 0) {
    suite.append_child("system-out").text() = (count_of(left_out, "case") + " left out, for size").c_str();
  }
  std::ostringstream text;
  document.save(text, " ");
  return std::move(text).str();
}

}  // namespace leakwatch
