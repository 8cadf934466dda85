#include "agent/sources/port_holders.h"

#include "agent/sources/earlier_runs.h"
#include "host/processes.h"
#include "host/sockets.h"
#include "model/text.h"
#include "settings/job.h"
#include "symbolize/live/process_directory.h"

namespace leakwatch {
namespace {

constexpr std::size_t kHolderCommandLength = 300;

void name_earlier_run(PortHolderRead& read, const std::vector<RunLeftovers>& earlier) {
  for (const RunLeftovers& run : earlier) {
    for (const Process& process : run.processes) {
      if (process.pid != read.holder_pid || !ProcessDirectory::open({process.pid, process.born_ns})) continue;
      read.earlier_run = run.run;
      read.earlier_test = process.test.value_or("");
      return;
    }
  }
}

// `pids` are processes that may be in the addresses' networks.
std::vector<Event::What> read_port_holders(const std::vector<PortAddress>& addresses,
                                           const std::vector<int>& pids, const Run& run,
                                           const std::string& store_directory) {
  const Viewer reader = reader_of_report(run);
  std::vector<PortHolderRead> reads;
  std::set<std::uint64_t> visible;
  for (const PortAddress& address : addresses) {
    PortHolderRead& read = reads.emplace_back(PortHolderRead{address});
    const auto socket = find_port_socket(address, pids);
    if (!socket) continue;
    read.inode = socket->inode;
    read.holding = socket->inode == 0                              ? PortHolding::time_wait
                   : is_allowed(reader, Action::read, socket->uid) ? PortHolding::process
                                                                   : PortHolding::another_user;
    if (read.holding == PortHolding::process) visible.insert(socket->inode);
  }

  const std::map<std::uint64_t, int> holders = find_socket_holders(std::move(visible));
  const auto earlier = holders.empty() ? std::vector<RunLeftovers>() : leftovers_before(run, store_directory);
  for (PortHolderRead& read : reads) {
    const auto holder = holders.find(read.inode);
    // A socket can be handed to a process of another user than the one who made it.
    if (holder == holders.end() || !is_allowed(reader, Action::read, owner_of_process(holder->second)))
      continue;
    read.holder_pid = holder->second;
    read.command = repair_utf8(masked_command(read_program(holder->second).arguments, kHolderCommandLength));
    name_earlier_run(read, earlier);
  }
  return {reads.begin(), reads.end()};
}

}  // namespace

void PortHolders::on_event(const Event& event, const WatchedRun* run) {
  if (run && std::holds_alternative<PortRefused>(event.what)) read(*run);
}

LastReader::Reading PortHolders::last_reading(const WatchedRun& run) {
  std::vector<PortAddress> addresses = run.ports().wanting_a_reading();
  if (addresses.empty()) return nullptr;
  std::vector<int> pids{getpid()};
  for (const auto& [pid, process] : run.state().processes()) pids.push_back(pid);
  return [addresses = std::move(addresses), pids = std::move(pids), about = run.description(),
          directory = store_directory_] { return read_port_holders(addresses, pids, about, directory); };
}

void PortHolders::read(const WatchedRun& run) {
  Reading reading = being_read_.contains(run.key()) ? nullptr : last_reading(run);
  const auto publish = [this, key = run.key()](std::vector<Event::What> reads) {
    being_read_.erase(key);
    const WatchedRun* still_open = runs_.find(key);
    if (!still_open) return;
    for (Event::What& what : reads) runs_.publish(*still_open, std::move(what));
    read(*still_open);
  };
  if (reading && executor_.submit({JobLane::processes, run.description().uid}, std::move(reading), publish))
    being_read_.insert(run.key());
}

}  // namespace leakwatch
