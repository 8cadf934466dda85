// ProcessTree: processes as they start, change program, grow and end.
#include "basic/process_tree.h"

#include <algorithm>
#include <ranges>

#include "kernel/machine.h"
#include "runners/runner.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxFollowedProcesses = 4096;
constexpr Bytes kNotableMove = 256 * kKiB;

Kinship kinship_of(FollowedProcess& process, const std::string& program, bool is_in_a_test) {
  const auto output = [&](int fd) { return process.descriptors.inode_of(fd).value_or(0); };
  return {process.pid(),
          process.stat().session,
          program,
          {output(STDOUT_FILENO), output(STDERR_FILENO)},
          process.has_ended(),
          is_in_a_test};
}

}  // namespace

ProcessTree::ProcessTree(RunKey run, const Readiness& readiness, std::deque<Event>& events)
    : run_(run), readiness_(readiness), events_(events), variables_(runner_signals().variables) {}

void ProcessTree::emit(int pid, int tid, Event::What what) {
  events_.push_back({monotonic_now(), run_, pid, tid, std::move(what)});
}

FollowedProcess* ProcessTree::find(int pid) {
  const auto found = members_.find(pid);
  return found == members_.end() ? nullptr : found->second.process.get();
}

Result<> ProcessTree::adopt(int root_pid) {
  auto root = follow(root_pid);
  subreaper_.process = root ? FollowedProcess::open(root->stat().parent_pid) : nullptr;
  if (!subreaper_.process) return fail("/proc does not show the command's process");
  children_by_census_.begin_at(subreaper_.process->stat().born_ns);
  const std::vector<int> others = subreaper_.process->list_children(children_by_census_);
  subreaper_.ended_children = {others.begin(), others.end()};
  subreaper_.ended_children.erase(root_pid);

  Member& member = members_[root_pid] = {.process = std::move(root)};
  FollowedProcess& process = *member.process;
  emit(root_pid, root_pid,
       Adopted{{process.program({}), member.reported = process.take_levels(), process.stat().born_ns,
                process.stat().parent_pid}});
  return {};
}

std::unique_ptr<FollowedProcess> ProcessTree::follow(int pid) {
  auto process = members_.size() < kMaxFollowedProcesses ? FollowedProcess::open(pid) : nullptr;
  if (!process && !has_ended(pid)) losses_["process_table_full"] = 1;  // it is tried again at each look
  if (!process) return nullptr;
  process->set_handles(process->descriptors.count());
  readiness_.watch(process->end_fd(), -pid, EPOLLIN | EPOLLONESHOT);
  return process;
}

void ProcessTree::look_at_all() {
  const auto pids = std::views::keys(members_);
  look({pids.begin(), pids.end()}, true);
}

void ProcessTree::look_at(int pid) { look({pid}, false); }

// Ends are told last, so that a process's last children are still known as its own.
void ProcessTree::look(std::vector<int> tops, bool is_thorough) {
  if (!subreaper_.process) return;
  Look look{is_thorough, newest_pid_.read_number().value_or(0), std::move(tops)};
  children_by_census_.forget();
  visit_all(look);
  adopt_orphans(look);
  for (const int pid : std::views::reverse(look.ended)) remove(pid);
}

void ProcessTree::visit_all(Look& look) {
  for (std::size_t i = 0; i < look.to_visit.size(); ++i) {
    const auto found = members_.find(look.to_visit[i]);
    if (found != members_.end() && look.visited.insert(found->first).second) visit(found->second, look);
  }
  look.to_visit.clear();
}

void ProcessTree::visit(Member& member, Look& look) {
  FollowedProcess& process = *member.process;
  const int pid = process.pid();
  const FollowedProcess::Change change = process.refresh();
  std::ranges::copy(member.children, std::back_inserter(look.to_visit));
  if (process.has_ended()) return look.ended.push_back(pid);

  if ((look.is_thorough || change.executed) && process.stat().mapped_bytes != 0)
    process.set_handles(process.descriptors.count());
  if (change.executed) {
    member.replaced_test_host = member.has_had_boundary;
    report_program(member);
  } else if (change.renamed) {
    emit(pid, pid, Renamed{process.stat().title});
  }
  report_levels(member);
  for (const int child : new_children_of(member, look)) {
    if (auto followed = follow(child)) add(std::move(followed), pid, look);
  }
}

// While the host makes no new pid, there is no new child. A fork has its pid a moment before it is listed,
// so it takes two such looks to be sure. The subreaper gets children without forking.
std::vector<int> ProcessTree::new_children_of(Member& member, const Look& look) {
  const bool may_have_forked = look.newest_pid == 0 || look.newest_pid != member.newest_pid;
  member.newest_pid = look.newest_pid;
  member.looks_since_a_fork = may_have_forked ? 0 : std::min(member.looks_since_a_fork + 1, 2);
  const bool is_settled = member.looks_since_a_fork == 2 && member.ended_children.empty();
  if (is_settled && !look.is_thorough && &member != &subreaper_) return {};

  std::vector<int> children = member.process->list_children(children_by_census_);
  std::ranges::sort(children);
  std::erase_if(member.ended_children, [&](int pid) { return !std::ranges::binary_search(children, pid); });
  std::erase_if(children,
                [&](int pid) { return members_.contains(pid) || member.ended_children.contains(pid); });
  return children;
}

void ProcessTree::add(std::unique_ptr<FollowedProcess> followed, int parent_pid, Look& look) {
  const int pid = followed->pid();
  Member& member = members_[pid] = {.process = std::move(followed)};
  FollowedProcess& process = *member.process;
  if (const auto parent = members_.find(parent_pid); parent != members_.end()) {
    parent->second.children.insert(pid);
    member.program = parent->second.program;
    process.inherit_from(parent->second.process->levels());
  }
  const bool has_own_program = !process.stat().forked_only || parent_pid == 0;
  member.reported = has_own_program ? Levels{} : process.take_levels();
  emit(pid, pid, Forked{member.reported, process.stat().born_ns, parent_pid});
  if (has_own_program) report_program(member);
  look.to_visit.push_back(pid);
}

void ProcessTree::adopt_orphans(Look& look) {
  for (const int pid : new_children_of(subreaper_, look)) {
    auto orphan = follow(pid);
    if (!orphan || orphan->has_ended()) continue;
    // Its parent may be a process that has ended since it was last looked at.
    std::ranges::copy(std::views::keys(members_), std::back_inserter(look.to_visit));
    visit_all(look);
    std::vector<Kinship> known;
    known.reserve(members_.size());
    for (auto& [other, member] : members_)
      known.push_back(kinship_of(*member.process, member.program, member.running_tests > 0));
    const Kinship signs = kinship_of(*orphan, orphan->program({}).path, false);
    add(std::move(orphan), likely_ancestor(signs, known, subreaper_.process->stat().session), look);
    visit_all(look);
  }
}

void ProcessTree::report_program(Member& member) {
  FollowedProcess& process = *member.process;
  Program program = process.program(variables_);
  member.program = program.path;
  member.reported = process.take_levels();
  emit(process.pid(), process.pid(),
       Executed{std::move(program), member.reported, process.stat().born_ns, process.stat().parent_pid});
}

void ProcessTree::report_levels(Member& member) {
  FollowedProcess& process = *member.process;
  const Levels& now = process.levels();
  const Levels& was = member.reported;
  const Bytes move = std::max(now.peak_bytes - was.memory_bytes, was.memory_bytes - now.memory_bytes);
  if (move < kNotableMove && now.handles == was.handles) return;
  if (now.memory_bytes > was.memory_bytes || now.handles > was.handles) last_to_grow_ = process.pid();
  emit(process.pid(), process.pid(), LevelsMoved{member.reported = process.take_levels()});
}

void ProcessTree::remove(int pid) {
  const auto entry = members_.extract(pid);
  FollowedProcess& process = *entry.mapped().process;
  process.threads.end_all([&](int tid, Event::What what) { emit(pid, tid, std::move(what)); });
  emit(pid, pid, Exited{process.take_levels(), process.usage(), process.ending()});
  for (auto& [other, member] : members_) member.children.erase(pid);
  const auto parent = members_.find(process.stat().parent_pid);
  if (parent != members_.end() && process.stat().has_ended()) parent->second.ended_children.insert(pid);
}

ProcessTree::Totals ProcessTree::totals() const {
  Totals totals{.last_to_grow = last_to_grow_};
  for (const auto& [pid, member] : members_) {
    totals.memory_bytes += member.reported.memory_bytes - member.reported.inherited_bytes;
    totals.handles += member.reported.handles - member.reported.inherited_handles;
  }
  return totals;
}

}  // namespace leakwatch
