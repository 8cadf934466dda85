#include "top/session.h"

#include <poll.h>

#include <array>
#include <future>
#include <thread>

#include "kernel/machine.h"
#include "top/errands.h"
#include "top/feed.h"
#include "top/terminal.h"

namespace leakwatch {
namespace {

constexpr int kIdlePollMs = 1000;
constexpr int kErrandPollMs = 50;
constexpr int kRowsAroundTable = 8;

// Does errands off the screen's thread, one at a time. Of those asked for meanwhile, the last waits its turn.
class ErrandRunner {
 public:
  explicit ErrandRunner(std::string socket_path) : socket_path_(std::move(socket_path)) {}

  void ask(Errand errand, TopState& state) {
    if (errand.kind == Errand::Kind::save_stacks) state.message = "Reading stacks...";
    next_ = std::move(errand);
  }

  bool is_busy() const { return outcome_.valid(); }

  void advance(TopState& state) {
    if (is_busy() && outcome_.wait_for(0s) == std::future_status::ready) apply(outcome_.get(), state);
    if (is_busy() || !next_) return;
    std::packaged_task task(
        [errand = *std::exchange(next_, {}), path = socket_path_] { return run_errand(errand, path); });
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
  std::optional<Errand> next_;
};

// Returns false once a key has asked to quit.
bool take_keys(Terminal& terminal, TopState& state, ErrandRunner& errands) {
  while (const auto key = terminal.take_key()) {
    const auto errand = press(state, *key, std::max(terminal.size().rows - kRowsAroundTable, 1));
    if (errand && errand->kind == Errand::Kind::quit) return false;
    if (errand) errands.ask(*errand, state);
  }
  return true;
}

}  // namespace

Result<int> run_live_view(TopState state, const TopOptions& options) {
  const auto opened = Terminal::open(options.colour);
  if (!opened) return fail(opened.error());
  Terminal& terminal = **opened;
  SnapshotFeed feed(options.socket_path);
  ErrandRunner errands(options.socket_path);
  while (true) {
    feed.on_tick(state, monotonic_now());
    errands.advance(state);
    terminal.draw(paint_screen(state, terminal.size(), options.unicode));

    std::array<pollfd, 3> watched{
        {{STDIN_FILENO, POLLIN}, {terminal.signals_fd(), POLLIN}, {feed.fd(), POLLIN}}};
    const auto& [keys, signals, agent] = watched;
    poll(watched.data(), watched.size(), errands.is_busy() ? kErrandPollMs : kIdlePollMs);
    if (keys.revents & (POLLHUP | POLLERR | POLLNVAL)) return 0;
    if (const auto signal = signals.revents ? terminal.take_signal() : std::nullopt) return 128 + *signal;
    // Keys first: they were meant for the rows that are on the screen.
    if (keys.revents && !take_keys(terminal, state, errands)) return 0;
    if (agent.revents) feed.on_readable(state, monotonic_now());
  }
}

}  // namespace leakwatch
