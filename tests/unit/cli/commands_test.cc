#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <filesystem>

#include "cli/dispatch.h"
#include "codec/json.h"
#include "kernel/files.h"
#include "model/fd.h"
#include "model/text.h"

namespace leakwatch {
namespace {

namespace fs = std::filesystem;

const fs::path kRelease = LEAKWATCH_SOURCE_DIR "/tests/fixtures/release-0.1";

// Runs commands in this process, with no agent, on a copy of a store of two runs.
struct CommandLine {
  CommandLine() {
    std::string name = fs::temp_directory_path() / "leakwatch-XXXXXX";
    folder = mkdtemp(name.data());
    fs::copy(kRelease / "leakwatch.db", folder);
    setenv("LEAKWATCH_STATE_DIR", folder.c_str(), 1);
    setenv("LEAKWATCH_SOCKET", (folder / "socket").c_str(), 1);
  }
  ~CommandLine() {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  // Both streams go to `output`.
  int run(std::vector<std::string> words) {
    const Fd capture(memfd_create("output", 0));
    const Fd out(dup(STDOUT_FILENO));
    const Fd errors(dup(STDERR_FILENO));
    std::fflush(nullptr);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(capture.get(), stream);
    const int status = dispatch(std::move(words));
    std::fflush(nullptr);
    dup2(out.get(), STDOUT_FILENO);
    dup2(errors.get(), STDERR_FILENO);
    lseek(capture.get(), 0, SEEK_SET);
    output = read_all(capture.get(), kGiB).value();
    return status;
  }

  fs::path folder;
  std::string output;
};

TEST_CASE_FIXTURE(CommandLine, "a wrong call names its fault, and starts nothing") {
  const std::string file = folder / "out";
  const std::string same_file = folder / "." / "out";
  for (const auto& [words, cause] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"run"}, "there is no command to run"},
           {{"run", "--jsno", "x", "--", "true"}, "there is no flag --jsno"},
           {{"run", "--max-memory", "lots", "--", "true"}, "'lots' is not a size"},
           {{"run", "--stall", "0s", "--", "true"}, "above 0"},
           {{"run", "--fail-on", "fatal", "--", "true"}, "not one of leak|suspect|note"},
           {{"run", "--json", file, "--html", same_file, "--", "true"}, "--html and --json both name"},
           {{"run", "--json", file, "--record", file, "--", "true"}, "--json and --record both name"},
           {{"run", "--junit", folder, "--", "true"}, "Is a directory"},
           {{"run", "--baseline", kRelease / "incident.json", "--", "true"}, "it is an incident"},
           {{"runs", "--limit", "-1"}, "not a whole number"},
           {{"runs", "--since", "2026-02-30"}, "not an age or a date"},
           {{"report", "zzz"}, "there is no run 'zzz'"},
           {{"replay", file}, "No such file"},
           {{"replay", folder}, "Is a directory"},
           {{"export", kRelease / "report.json"}, "is not a leakwatch incident"}}) {
    CAPTURE(cause);
    CHECK(run(words) == 125);
    CHECK_MESSAGE(contains(output, cause), output);
  }
}

TEST_CASE_FIXTURE(CommandLine, "lists are filtered, and cut to their limit") {
  const auto rows = [&](std::vector<std::string> words) {
    words.emplace_back("--json");
    REQUIRE(run(std::move(words)) == 0);
    return parse_json(output).value();
  };
  const Json all = rows({"runs"});
  REQUIRE(all.size() == 2);
  CHECK(rows({"runs", "--limit", "1"}) == Json::array({all[0]}));
  CHECK(rows({"runs", "--limit", "1", "--verdict", "stopped"}) == Json::array({all[1]}));
  CHECK(rows({"incidents"}).size() == 1);
  CHECK(rows({"incidents", "--limit", "0"}).empty());
}

TEST_CASE_FIXTURE(CommandLine, "a report's format follows the name of its file") {
  REQUIRE(run({"report", "-o", folder / "run.html"}) == 0);
  CHECK(contains(read_file(folder / "run.html", kGiB).value(), "<html"));
  REQUIRE(run({"report", kRelease / "report.json", "--format", "markdown"}) == 0);
  CHECK(contains(output, "orders.db"));
}

}  // namespace
}  // namespace leakwatch
