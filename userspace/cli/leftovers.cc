#include "store/leftovers.h"

#include <fmt/core.h>

#include <csignal>
#include <set>
#include <thread>

#include "cli/commands.h"
#include "cli/output.h"
#include "codec/json.h"
#include "codec/report.h"
#include "kernel/machine.h"
#include "model/text.h"
#include "render/pile.h"
#include "symbolize/live/process_directory.h"
#include "wire/address.h"
#include "wire/connection.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

constexpr Nanos kTimeToEnd = 2s;

struct LeftoversOptions {
  std::string run;
  bool remove = false;
  bool json = false;
};

std::optional<ProcessDirectory> still_running(const Leftover& leftover) {
  auto process = ProcessDirectory::open({leftover.process.pid, leftover.process.born_ns});
  return process && process->has_live_thread() ? std::move(process) : std::nullopt;
}

// One that has since begun to run tests is a live run's now.
Result<std::vector<Leftover>> outside_live_runs(std::vector<Leftover> leftovers) {
  auto agent = Connection::open(default_socket_path());
  if (!agent) return leftovers;
  std::vector<int> pids;
  pids.reserve(leftovers.size());
  for (const Leftover& leftover : leftovers) pids.push_back(leftover.process.pid);
  return agent->ask("watched", {{"pids", pids}})
      .and_then(decode_text<std::set<int>>)
      .map([&](const std::set<int>& watched) {
        std::erase_if(leftovers,
                      [&](const Leftover& leftover) { return watched.contains(leftover.process.pid); });
        return std::move(leftovers);
      });
}

Result<std::vector<Leftover>> find_leftovers(const std::string& run) {
  return ask_store("leftovers", {{"run", run}, {"boot_id", boot_id()}})
      .and_then(decode_text<std::vector<Leftover>>)
      .and_then([](std::vector<Leftover> leftovers) {
        std::erase_if(leftovers, [](const Leftover& leftover) { return !still_running(leftover); });
        return outside_live_runs(std::move(leftovers));
      });
}

// Asks them to end, then makes them. Returns those that are still there.
std::vector<Leftover> end_leftovers(std::vector<Leftover> leftovers) {
  std::erase_if(leftovers, [](const Leftover& leftover) { return leftover.process.allowed; });
  for (const int signal : {SIGTERM, SIGKILL}) {
    for (const Leftover& leftover : leftovers) {
      if (const auto process = still_running(leftover)) process->send(signal);
    }
    for (const Nanos deadline = monotonic_now() + kTimeToEnd;
         !leftovers.empty() && monotonic_now() < deadline;) {
      std::this_thread::sleep_for(20ms);
      std::erase_if(leftovers, [](const Leftover& leftover) { return !still_running(leftover); });
    }
  }
  return leftovers;
}

std::string_view state_of_leftover(const Leftover& leftover) {
  if (leftover.process.allowed) return "allowed";
  return still_running(leftover) ? "running" : "removed";
}

std::string leftovers_as_json(const std::vector<Leftover>& leftovers) {
  Json list = Json::array();
  for (const Leftover& leftover : leftovers) {
    const Process& process = leftover.process;
    list.push_back({{"kind", "process"},
                    {"run", leftover.run},
                    {"test", process.test},
                    {"pid", process.pid},
                    {"what", process.command},
                    {"bytes", process.end_bytes},
                    {"state", state_of_leftover(leftover)}});
  }
  return dump(list, 1) + "\n";
}

std::string table_of_leftovers(const std::vector<Leftover>& leftovers) {
  if (leftovers.empty()) return "Finished runs have left nothing.\n";
  constexpr std::string_view kRow = "{:<10}  {:<7}  {:>7}  {:>9}  {:<40}  {}\n";
  std::string table = fmt::format(kRow, "RUN", "STATE", "PID", "MEMORY", "WHAT", "STARTED BY");
  for (const Leftover& leftover : leftovers) {
    const Process& process = leftover.process;
    table += fmt::format(kRow, printable(leftover.run), state_of_leftover(leftover), process.pid,
                         format_size(process.end_bytes), printable(shorten(process.command, 40)),
                         printable(process.test.value_or("no test")));
  }
  return table;
}

std::string trend_of_leftovers(const std::vector<Leftover>& leftovers) {
  std::map<std::string, double> starts;
  const auto runs = ask_store("runs", Json::object()).and_then(decode_text<std::vector<Run>>);
  for (const Run& run : runs.value_or(std::vector<Run>())) starts[run.id] = run.started_at;
  std::vector<PiledThing> things;
  for (const auto& [run, process] : leftovers) {
    if (starts.contains(run))
      things.push_back({starts[run], process.test.value_or(process.command), process.end_bytes});
  }
  return pile_trend(std::move(things));
}

Result<int> handle_leftovers(const LeftoversOptions& options) {
  const auto leftovers = find_leftovers(options.run);
  if (!leftovers) return fail(leftovers.error());
  const auto survivors = options.remove ? end_leftovers(*leftovers) : std::vector<Leftover>();
  const std::string trend = options.json || options.remove ? "" : trend_of_leftovers(*leftovers);
  const auto status =
      deliver("", options.json ? leftovers_as_json(*leftovers) : table_of_leftovers(*leftovers) + trend);
  if (survivors.empty()) return status;
  return fail(count_of(std::ssize(survivors), "process") + " could not be ended",
              "another user's takes root");
}

}  // namespace

Command leftovers_command(CLI::App& app) {
  auto options = std::make_shared<LeftoversOptions>();
  CLI::App& command = *app.add_subcommand("leftovers", "List what finished runs left on the host");
  command.add_option("RUN", options->run, "One run's id, or the start of it; all runs by default");
  command.add_flag("--remove", options->remove, "End the processes listed, but for those that are allowed");
  command.add_flag("--json", options->json, "As an array of objects");
  return {&command, [options] { return handle_leftovers(*options); }};
}

}  // namespace leakwatch
