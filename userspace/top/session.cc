#include "top/session.h"

#include <poll.h>

#include <array>
#include <future>
#include <thread>

#include "kernel/machine.h"
#include "top/background_tasks.h"
#include "top/feed.h"
#include "top/terminal.h"

namespace leakwatch {
namespace {

constexpr int kIdlePollMs = 1000;
constexpr int kBackgroundTaskPollMs = 50;
constexpr int kRowsAroundTable = 8;

// Does tasks off the screen's thread, one at a time. Of those asked for meanwhile, the last waits its turn.
class BackgroundTaskRunner {
 public:
  explicit BackgroundTaskRunner(std::string socket_path) : socket_path_(std::move(socket_path)) {}

  void ask(BackgroundTask task, TopState& state) {
    if (task.kind == BackgroundTask::Kind::save_stacks) state.message = "Reading stacks...";
    next_ = std::move(task);
  }

  bool is_busy() const { return outcome_.valid(); }

  void advance(TopState& state) {
    if (is_busy() && outcome_.wait_for(0s) == std::future_status::ready) apply(outcome_.get(), state);
    if (is_busy() || !next_) return;
    std::packaged_task task(
        [task = *std::exchange(next_, {}), path = socket_path_] { return run_background_task(task, path); });
    outcome_ = task.get_future();
    std::thread(std::move(task)).detach();  // quitting must not wait for an agent that is stuck
  }

 private:
  static void apply(const Result<StateChange>& outcome, TopState& state) {
    if (outcome) return (*outcome)(state);
    const Error& error = outcome.error();
    state.message = error.message + (error.hint.empty() ? "" : "; " + error.hint);
  }

  std::string socket_path_;
  std::future<Result<StateChange>> outcome_;
  std::optional<BackgroundTask> next_;
};

// Returns false once a key has asked to quit.
bool take_keys(Terminal& terminal, TopState& state, BackgroundTaskRunner& tasks) {
  while (const auto key = terminal.take_key()) {
    const auto task = press(state, *key, std::max(terminal.size().rows - kRowsAroundTable, 1));
    if (task && task->kind == BackgroundTask::Kind::quit) return false;
    if (task) tasks.ask(*task, state);
  }
  return true;
}

}  // namespace

Result<int> run_live_view(TopState state, const TopOptions& options) {
  const auto opened = Terminal::open(options.colour);
  if (!opened) return fail(opened.error());
  Terminal& terminal = **opened;
  SnapshotFeed feed(options.socket_path);
  BackgroundTaskRunner tasks(options.socket_path);
  while (true) {
    feed.on_tick(state, monotonic_now());
    tasks.advance(state);
    terminal.draw(paint_screen(state, terminal.size(), options.unicode));

    std::array<pollfd, 3> watched{
        {{STDIN_FILENO, POLLIN}, {terminal.signals_fd(), POLLIN}, {feed.fd(), POLLIN}}};
    const auto& [keys, signals, agent] = watched;
    poll(watched.data(), watched.size(), tasks.is_busy() ? kBackgroundTaskPollMs : kIdlePollMs);
    if (keys.revents & (POLLHUP | POLLERR | POLLNVAL)) return 0;
    if (const auto signal = signals.revents ? terminal.take_signal() : std::nullopt) return 128 + *signal;
    // Keys first: they were meant for the rows that are on the screen.
    if (keys.revents && !take_keys(terminal, state, tasks)) return 0;
    if (agent.revents) feed.on_readable(state, monotonic_now());
  }
}

}  // namespace leakwatch
