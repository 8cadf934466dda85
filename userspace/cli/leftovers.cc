#include "store/leftovers.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>
#include <set>
#include <thread>

#include "cli/commands.h"
#include "cli/output.h"
#include "codec/json.h"
#include "codec/report.h"
#include "host/shared_memory.h"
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

struct ListedLeftover {
  std::string run;
  double run_started_at = 0;
  std::optional<std::string> test;
  int pid = 0;
  std::string what;
  Bytes bytes = 0;
  std::optional<Identity> process;  // absent for shared memory
  bool allowed = false;
};

std::optional<ProcessDirectory> still_running(const ListedLeftover& leftover) {
  auto process = leftover.process ? ProcessDirectory::open(*leftover.process) : std::nullopt;
  return process && process->has_live_thread() ? std::move(process) : std::nullopt;
}

std::vector<ListedLeftover> still_there(const std::vector<RunLeftovers>& runs) {
  const Fd root(open("/", O_PATH | O_CLOEXEC));
  std::vector<ListedLeftover> leftovers;
  for (const auto& [run, started_at, processes, shared_memory] : runs) {
    for (const Process& process : processes) {
      ListedLeftover leftover{run,
                              started_at,
                              process.test,
                              process.pid,
                              process.command,
                              process.end_bytes,
                              Identity{process.pid, process.born_ns},
                              process.allowed};
      if (still_running(leftover)) leftovers.push_back(std::move(leftover));
    }
    for (const SharedMemory& object : measure_shared_memory(shared_memory, std::array{root.get()})) {
      const std::string what =
          object.path.empty() ? fmt::format("System V segment {}", object.id) : object.path;
      leftovers.push_back({run, started_at, object.test, object.pid, what, object.bytes});
    }
  }
  return leftovers;
}

// A process that has since begun to run tests is a live run's now.
Result<std::vector<ListedLeftover>> outside_live_runs(std::vector<ListedLeftover> leftovers) {
  auto agent = Connection::open(default_socket_path());
  if (!agent) return leftovers;
  std::vector<int> pids;
  pids.reserve(leftovers.size());
  for (const ListedLeftover& leftover : leftovers) pids.push_back(leftover.pid);
  return agent->ask("watched", {{"pids", pids}})
      .and_then(decode_text<std::set<int>>)
      .map([&](const std::set<int>& watched) {
        std::erase_if(leftovers, [&](const ListedLeftover& leftover) {
          return leftover.process && watched.contains(leftover.pid);
        });
        return std::move(leftovers);
      });
}

Result<std::vector<ListedLeftover>> find_leftovers(const std::string& run) {
  return ask_store("leftovers", {{"run", run}, {"boot_id", boot_id()}})
      .and_then(decode_text<std::vector<RunLeftovers>>)
      .map(still_there)
      .and_then(outside_live_runs);
}

// Asks the processes to end, then makes them. Returns those that are still there. Files are never
// removed: one in tmpfs may be a job's only copy of its results.
std::vector<ListedLeftover> end_leftovers(std::vector<ListedLeftover> leftovers) {
  std::erase_if(leftovers,
                [](const ListedLeftover& leftover) { return !leftover.process || leftover.allowed; });
  for (const int signal : {SIGTERM, SIGKILL}) {
    for (const ListedLeftover& leftover : leftovers) {
      if (const auto process = still_running(leftover)) process->send(signal);
    }
    for (const Nanos deadline = monotonic_now() + kTimeToEnd;
         !leftovers.empty() && monotonic_now() < deadline;) {
      std::this_thread::sleep_for(20ms);
      std::erase_if(leftovers, [](const ListedLeftover& leftover) { return !still_running(leftover); });
    }
  }
  return leftovers;
}

std::string_view state_of_leftover(const ListedLeftover& leftover) {
  if (!leftover.process) return "left";
  if (leftover.allowed) return "allowed";
  return still_running(leftover) ? "running" : "removed";
}

std::string leftovers_as_json(const std::vector<ListedLeftover>& leftovers) {
  Json list = Json::array();
  for (const ListedLeftover& leftover : leftovers) {
    list.push_back({{"kind", leftover.process ? "process" : "tmpfs"},
                    {"run", leftover.run},
                    {"test", leftover.test},
                    {"pid", leftover.pid},
                    {"what", leftover.what},
                    {"bytes", leftover.bytes},
                    {"state", state_of_leftover(leftover)}});
  }
  return dump(list, 1) + "\n";
}

std::string table_of_leftovers(const std::vector<ListedLeftover>& leftovers) {
  if (leftovers.empty()) return "Finished runs have left nothing.\n";
  constexpr std::string_view kRow = "{:<10}  {:<7}  {:>7}  {:>9}  {:<40}  {}\n";
  std::string table = fmt::format(kRow, "RUN", "STATE", "PID", "MEMORY", "WHAT", "STARTED BY");
  for (const ListedLeftover& leftover : leftovers) {
    table += fmt::format(kRow, printable(leftover.run), state_of_leftover(leftover), leftover.pid,
                         format_size(leftover.bytes),
                         printable(leftover.process ? shorten(leftover.what, 40) : leftover.what),
                         printable(leftover.test.value_or("no test")));
  }
  return table;
}

std::string trend_of_leftovers(const std::vector<ListedLeftover>& leftovers) {
  std::vector<PiledThing> things;
  things.reserve(leftovers.size());
  for (const ListedLeftover& leftover : leftovers) {
    things.push_back({leftover.run_started_at, leftover.test.value_or(leftover.what), leftover.bytes});
  }
  return pile_trend(std::move(things));
}

Result<int> handle_leftovers(const LeftoversOptions& options) {
  const auto leftovers = find_leftovers(options.run);
  if (!leftovers) return fail(leftovers.error());
  const auto survivors = options.remove ? end_leftovers(*leftovers) : std::vector<ListedLeftover>();
  const std::string trend = options.json || options.remove ? "" : trend_of_leftovers(*leftovers);
  auto status =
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
