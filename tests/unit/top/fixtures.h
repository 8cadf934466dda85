#pragma once

#include <clocale>

#include "model/text.h"
#include "top/keys.h"
#include "top/screen.h"

namespace leakwatch {

inline TestNow test_growing(int index, std::string name, Bytes bytes, Bytes rate) {
  return {{bytes, rate, 0, 1, 0, 0}, index, std::move(name), 5};
}

inline RunNow run_of(std::string id, std::string command, const std::vector<TestNow>& tests) {
  RunNow run{{0, 0}, std::move(id), std::move(command)};
  for (const TestNow& test : tests) {
    run.workers.push_back({test, 100 + test.index, "python3", 9, {test}});
    run.bytes += test.bytes;
    *run.bytes_per_second += *test.bytes_per_second;
  }
  run.test_count = run.worker_count = std::ssize(tests);
  return run;
}

// A large run that is still, and a small one in which a test grows.
inline LiveSnapshot busy_host() {
  LiveSnapshot snapshot{1790000000, {"ci-7", 8 * kGiB, 4 * kGiB, 2 * kGiB, 0, 0.0}};
  snapshot.runs = {run_of("aaaa", "go test ./...", {test_growing(0, "TestLarge", 2 * kGiB, 0)}),
                   run_of("bbbb", "/usr/bin/pytest -n2",
                          {test_growing(0, "test_db.py::test_tidy", 30 * kMiB, 0),
                           test_growing(1, "test_ws.py::test_reconnect", 300 * kMiB, 78 * kMiB)})};
  snapshot.total = {4 * kGiB, 78 * kMiB};
  snapshot.outside = {{4 * kGiB - snapshot.runs[0].bytes - snapshot.runs[1].bytes, 0}};
  return snapshot;
}

inline TopState state_showing(LiveSnapshot snapshot) {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  TopState state;
  take_snapshot(state, std::move(snapshot));
  return state;
}

inline std::string screen_of(const TopState& state, ScreenSize size = {}, bool unicode = true) {
  return plain_text(paint_screen(state, size, unicode));
}

inline std::optional<BackgroundTask> type(TopState& state, std::string_view letters) {
  std::optional<BackgroundTask> last;
  for (const char letter : letters) last = press(state, std::string(1, letter), 10);
  return last;
}

inline std::optional<BackgroundTask> type(TopState& state, SpecialKey key) { return press(state, key, 10); }

// Whether both are there, and in this order.
inline bool comes_before(std::string_view text, std::string_view first, std::string_view second) {
  return contains(text, second) && text.find(first) < text.find(second);
}

}  // namespace leakwatch
