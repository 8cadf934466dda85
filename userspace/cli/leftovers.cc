#include "store/leftovers.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>
#include <set>
#include <thread>

#include "cli/commands.h"
#include "cli/left_containers.h"
#include "cli/left_file_states.h"
#include "cli/output.h"
#include "codec/json.h"
#include "codec/report.h"
#include "host/shared_memory.h"
#include "judge/findings/temporary_files.h"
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
constexpr std::size_t kMostRowsOfPattern = 3;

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
  std::optional<Identity> process;  // absent for shared memory and files
  bool allowed = false;
  std::optional<PresentFile::State> file;  // of one in a temporary place
  std::int64_t count = 1;
  const PresentContainer* container = nullptr;
  // From inside a container: a process that is running elsewhere, or a file that cannot be looked at.
  bool is_out_of_reach = false;
};

std::optional<ProcessDirectory> still_running(const ListedLeftover& leftover) {
  auto process = leftover.process && !leftover.is_out_of_reach ? ProcessDirectory::open(*leftover.process)
                                                               : std::nullopt;
  return process && process->has_live_thread() ? std::move(process) : std::nullopt;
}

ListedLeftover listed_file(const PresentFile& present) {
  const LeftFile& file = *present.file;
  return {present.run->run, present.run->started_at, file.test, file.pid, file.path, file.bytes, std::nullopt,
          file.allowed,     present.state,           file.count};
}

ListedLeftover listed_container(const PresentContainer& present) {
  const Container& container = *present.container;
  return {.run = present.run->run,
          .run_started_at = present.run->started_at,
          .test = container.test,
          .pid = container.pid,
          .what = container_label(container),
          .bytes = container.end_bytes,
          .container = &present};
}

// Paths mean the same only where the run was.
bool shares_files_with(const RunLeftovers& run, const Presence& presence) {
  return !presence.is_confined || (!run.ran_in.empty() && presence.own_container.starts_with(run.ran_in));
}

std::vector<ListedLeftover> still_there(const std::vector<RunLeftovers>& runs, const Presence& presence) {
  const Fd root(open("/", O_PATH | O_CLOEXEC));
  std::vector<ListedLeftover> leftovers;
  for (const RunLeftovers& each : runs) {
    const auto& [run, started_at, processes, shared_memory, files, containers, ran_in] = each;
    for (const Process& process : processes) {
      ListedLeftover leftover{run,
                              started_at,
                              process.test,
                              process.pid,
                              process.command,
                              process.end_bytes,
                              Identity{process.pid, process.born_ns},
                              process.allowed};
      if (presence.is_confined) {
        const auto seen_as = presence.pids.find(process.pid);
        if (seen_as == presence.pids.end()) continue;
        leftover.process->pid = seen_as->second;
        leftover.is_out_of_reach = seen_as->second == 0;
      }
      if (leftover.is_out_of_reach || still_running(leftover)) leftovers.push_back(std::move(leftover));
    }
    const bool can_look = shares_files_with(each, presence);
    for (const SharedMemory& object :
         can_look ? measure_shared_memory(shared_memory, std::array{root.get()}) : shared_memory) {
      const std::string what =
          object.path.empty() ? fmt::format("System V segment {}", object.id) : object.path;
      leftovers.push_back({run, started_at, object.test, object.pid, what, object.bytes});
      leftovers.back().is_out_of_reach = !can_look;
    }
    if (can_look) continue;
    for (const LeftFile& file : files) {
      leftovers.push_back(listed_file({&each, &file}));
      leftovers.back().is_out_of_reach = true;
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

// Asks the processes to end, then makes them. Returns those that are still there. Shared memory is never
// removed: a file in /dev/shm may be a job's only copy of its results.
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
      std::erase_if(leftovers, [](const ListedLeftover& leftover) {
        return !leftover.is_out_of_reach && !still_running(leftover);
      });
    }
  }
  return leftovers;
}

std::string_view state_of_leftover(const ListedLeftover& leftover) {
  if (leftover.container) return name_of(leftover.container->state);
  if (leftover.is_out_of_reach && !leftover.process) return "unseen";
  if (leftover.file) return name_of(*leftover.file);
  if (!leftover.process) return "left";
  if (leftover.allowed) return "allowed";
  return leftover.is_out_of_reach || still_running(leftover) ? "running" : "removed";
}

std::string leftovers_as_json(const std::vector<ListedLeftover>& leftovers) {
  Json list = Json::array();
  for (const ListedLeftover& leftover : leftovers) {
    list.push_back({{"kind", leftover.container ? "container"
                             : leftover.process ? "process"
                             : leftover.file    ? "file"
                                                : "tmpfs"},
                    {"run", leftover.run},
                    {"test", leftover.test},
                    {"pid", leftover.pid},
                    {"what", leftover.what},
                    {"count", leftover.count},
                    {"bytes", leftover.bytes},
                    {"state", state_of_leftover(leftover)}});
    if (!leftover.container) continue;
    const Container& container = *leftover.container->container;
    list.back().update({{"id", container.id}, {"name", container.name}, {"image", container.image}});
  }
  return dump(list, 1) + "\n";
}

// The files of one run that differ only in what varies share a row, if they are many.
std::vector<std::vector<const ListedLeftover*>> rows_of_leftovers(
    const std::vector<ListedLeftover>& leftovers, const std::vector<std::string>& patterns) {
  const auto key_of = [&](std::size_t i) {
    return std::tuple(leftovers[i].run, patterns[i], leftovers[i].file);
  };
  std::map<decltype(key_of(0)), std::vector<const ListedLeftover*>> alike;
  for (std::size_t i = 0; i < leftovers.size(); ++i) {
    if (!leftovers[i].process && !leftovers[i].container) alike[key_of(i)].push_back(&leftovers[i]);
  }
  std::vector<std::vector<const ListedLeftover*>> rows;
  for (std::size_t i = 0; i < leftovers.size(); ++i) {
    const auto group = leftovers[i].process || leftovers[i].container ? alike.end() : alike.find(key_of(i));
    if (group == alike.end() || group->second.size() <= kMostRowsOfPattern) {
      rows.push_back({&leftovers[i]});
    } else if (group->second.front() == &leftovers[i]) {
      rows.push_back(group->second);
    }
  }
  return rows;
}

std::string table_of_leftovers(const std::vector<ListedLeftover>& leftovers) {
  if (leftovers.empty()) return "Finished runs have left nothing.\n";
  std::vector<std::string_view> names;
  names.reserve(leftovers.size());
  for (const ListedLeftover& leftover : leftovers)
    names.emplace_back(leftover.what.starts_with('/') ? std::string_view(leftover.what) : "/");
  const std::vector<std::string> patterns = file_patterns(names);

  constexpr std::string_view kRow = "{:<10}  {:<8}  {:>7}  {:>9}  {:<40}  {}\n";
  std::string table = fmt::format(kRow, "RUN", "STATE", "PID", "SIZE", "WHAT", "STARTED BY");
  for (const std::vector<const ListedLeftover*>& row : rows_of_leftovers(leftovers, patterns)) {
    const ListedLeftover& first = *row.front();
    Bytes bytes = 0;
    std::set<std::optional<std::string>> tests;
    for (const ListedLeftover* leftover : row) {
      bytes += leftover->bytes;
      tests.insert(leftover->test);
    }
    std::string what = first.process ? shorten(first.what, 40) : first.what;
    if (row.size() > 1) {
      what = fmt::format("{} like {}", format_count(std::ssize(row)),
                         what.starts_with('/') ? patterns[&first - leftovers.data()] : what);
    }
    const std::string more = tests.size() > 1 ? fmt::format(" and {} more", tests.size() - 1) : "";
    table += fmt::format(kRow, printable(first.run), state_of_leftover(first), first.pid, format_size(bytes),
                         printable(what), printable(first.test.value_or("no test") + more));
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
  auto runs = ask_store("leftovers", {{"run", options.run}, {"boot_id", boot_id()}})
                  .and_then(decode_text<std::vector<RunLeftovers>>);
  if (!runs) return fail(runs.error());
  const Presence presence = presence_of(*runs);
  auto leftovers = outside_live_runs(still_there(*runs, presence));
  if (!leftovers) return fail(leftovers.error());
  // The containers go before the processes, among which are their monitors.
  const std::vector<PresentContainer> containers = find_left_containers(*runs, presence, options.remove);
  std::ranges::transform(containers, std::back_inserter(*leftovers), listed_container);
  const std::string trend = options.json || options.remove ? "" : trend_of_leftovers(*leftovers);
  // The processes go first, since they may be what keeps the files in use.
  const auto survivors = options.remove ? end_leftovers(*leftovers) : std::vector<ListedLeftover>();
  for (RunLeftovers& run : *runs) {
    if (!shares_files_with(run, presence)) run.files.clear();
  }
  const std::vector<PresentFile> files = find_left_files(*runs, options.remove);
  std::ranges::transform(files, std::back_inserter(*leftovers), listed_file);
  auto status =
      deliver("", options.json ? leftovers_as_json(*leftovers) : table_of_leftovers(*leftovers) + trend);

  constexpr const char* kHint = "another user's takes root";
  for (const PresentContainer& present : containers) {
    if (!present.failure) continue;
    return fail(fmt::format("{} could not be removed: {}", printable(container_label(*present.container)),
                            present.failure->message),
                "that takes your own right to its container engine");
  }
  if (!survivors.empty()) {
    return fail(count_of(std::ssize(survivors), "process") + " could not be ended",
                survivors.front().is_out_of_reach ? "do this outside the container" : kHint);
  }
  const auto stuck =
      options.remove ? std::ranges::count(files, PresentFile::State::left, &PresentFile::state) : 0;
  return stuck == 0 ? status : fail(count_of(stuck, "file") + " could not be removed", kHint);
}

}  // namespace

Command leftovers_command(CLI::App& app) {
  auto options = std::make_shared<LeftoversOptions>();
  CLI::App& command = *app.add_subcommand("leftovers", "List what finished runs left on the host");
  command.add_option("RUN", options->run, "One run's id, or the start of it; all runs by default");
  command.add_flag(
      "--remove", options->remove,
      "End the processes and containers listed, and remove the temporary files that nobody has used since");
  command.add_flag("--json", options->json, "As an array of objects");
  return {&command, [options] { return handle_leftovers(*options); }};
}

}  // namespace leakwatch
