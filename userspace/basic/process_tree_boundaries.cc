// ProcessTree: what a process holds at a marker.
#include "basic/process_tree.h"

#include <algorithm>

namespace leakwatch {

void ProcessTree::take_boundary(int sender_pid, MarkerMessage marker) {
  const auto sender = members_.find(sender_pid);
  if (sender == members_.end()) return;
  // A shell may run its last command by exec, and `leakwatch mark` is then that shell itself.
  if (marker.has_option("parent")) look_at(sender_pid);
  if (!find(sender_pid)) return;
  const bool is_for_parent = marker.has_option("parent") && !sender->second.replaced_test_host;
  const int pid = is_for_parent ? sender->second.process->stat().parent_pid : sender_pid;
  look_at(pid);
  const auto found = members_.find(pid);
  if (found == members_.end()) return;
  Member& member = found->second;
  FollowedProcess& process = *member.process;

  // The sender's word for its thread is stale after a fork in Ruby, and is another number in a pid namespace.
  const bool is_own_thread =
      marker.tid != pid && !is_for_parent &&
      (process.threads.has(marker.tid) ||
       std::ranges::binary_search(process.threads.list(process.stat().threads), marker.tid));
  if (!is_own_thread) marker.tid = pid;
  const int threads_started = process.threads.scan(
      process.stat(), marker, [&](int tid, Event::What what) { emit(pid, tid, std::move(what)); });
  // The thread has ended already, and its name must not go to an earlier one.
  if (marker.value_of("tid") == "last" && threads_started == 0) return;
  report_holdings(member);

  const std::string_view verb = marker.verb();
  if (verb == "begin" || verb == "resume") ++member.running_tests;
  if ((verb == "end" || verb == "pause") && member.running_tests > 0) --member.running_tests;
  member.has_had_boundary = true;
  member.reported = process.take_levels();
  emit(pid, marker.tid,
       Boundary{member.reported, process.usage(), process.status().code_bytes, sender_pid, Channel::marker,
                std::move(marker.text)});
}

void ProcessTree::report_holdings(Member& member) {
  FollowedProcess& process = *member.process;
  const bool is_readable = process.descriptors.scan(marker_sockets_, [&](Event::What change) {
    if (member.has_had_boundary) process.count_change(change);
    emit(process.pid(), 0, std::move(change));
  });
  if (!is_readable) ++losses_["descriptors_hidden"];
  process.set_handles(process.descriptors.count_at_scan());

  if (member.ended_children == member.reported_zombies) return;
  member.reported_zombies = member.ended_children;
  emit(process.pid(), 0, Zombies{{member.ended_children.begin(), member.ended_children.end()}});
}

}  // namespace leakwatch
