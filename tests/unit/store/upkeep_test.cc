#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>

#include "store/checkpoints.h"
#include "store/retention.h"
#include "store/runs.h"
#include "store/store_keeper.h"

namespace leakwatch {
namespace {

Report mebibyte_report(int day) {
  return {.run = {.id = std::to_string(day), .started_at = day * 86400.0},
          .unused_allowances = {std::string(kMiB, 'x')}};
}

struct KeptStore {
  KeptStore() {
    mkdtemp(folder.data());
    keeper = StoreKeeper::open(folder, [this](const std::string& fault) { faults.push_back(fault); }).value();
  }
  ~KeptStore() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  Database& database() { return keeper->database(); }
  void save_days(int days) {
    for (int day = 1; day <= days; ++day) REQUIRE(save_report(database(), mebibyte_report(day)));
  }
  std::string ids() {
    std::string all;
    const std::vector<Run> runs = list_runs(database(), kAdmin, 100).value();
    for (const Run& run : runs) all += run.id;
    return all;
  }

  std::string folder = std::filesystem::temp_directory_path() / "leakwatch-XXXXXX";
  std::vector<std::string> faults;
  std::optional<StoreKeeper> keeper;
};

}  // namespace

TEST_CASE_FIXTURE(KeptStore, "the oldest runs go, by age and by size, and the file shrinks") {
  save_days(9);
  REQUIRE(prune_store(database(), {.max_age_seconds = 7.5 * 86400}, 10 * 86400));
  CHECK(ids() == "9876543");
  CHECK(prune_store(database(), {.max_bytes = 4 * kMiB}, 0).value() <= 4 * kMiB);
  CHECK(ids() == "987");
  CHECK(std::filesystem::file_size(store_path(folder)) <= 4 * kMiB);
  REQUIRE(prune_store(database(), {.max_bytes = 1}, 0));
  CHECK(ids() == "9");
}

TEST_CASE_FIXTURE(KeptStore, "a checkpoint lasts until its run is stored") {
  const auto save = [&](int day, std::vector<Test> tests) {
    Checkpoint checkpoint{.report = mebibyte_report(day), .root_pid = 6 + day};
    checkpoint.report.tests = std::move(tests);
    REQUIRE(save_checkpoint(database(), checkpoint));
  };
  save(1, {{"other"}});
  save(2, {{"first"}});
  save(2, {{"first"}, {.name = "second", .kept_bytes = 5}});
  CHECK(ids().empty());
  save_days(1);
  const std::vector<Checkpoint> left = load_interrupted_runs(database(), "boot", {}).value();
  REQUIRE(left.size() == 1);
  CHECK(left[0].root_pid == 8);
  REQUIRE(left[0].report.tests.size() == 2);
  CHECK(left[0].report.tests[1].kept_bytes == 5);
  CHECK(database().integer("SELECT count(*) FROM checkpoint_tests") == 2);
}

TEST_CASE_FIXTURE(KeptStore, "a store that is damaged while in use is set aside, and work goes on") {
  save_days(2);
  REQUIRE(database().run_script("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory"));
  std::fstream(store_path(folder)).seekp(4096) << std::string(64 * kKiB, '\xff') << std::flush;
  REQUIRE_FALSE(save_report(database(), mebibyte_report(3)));
  REQUIRE(keeper->mend());
  REQUIRE(save_report(database(), mebibyte_report(3)));
  CHECK(ids() == "3");
  CHECK(keeper->is_healthy());
  REQUIRE(faults.size() == 1);
  CHECK(faults[0].find(store_path(folder) + ".damaged-") != std::string::npos);
}

}  // namespace leakwatch
