// Hears a process ask a container engine to start a container, or to run something in one. Only the path of
// such a request leaves the kernel: its query, headers and body may hold secrets.
#pragma once

#include "describe.bpf.h"
#include "memory.bpf.h"

#define REQUEST_OPENING "POST /"
enum { REQUEST_PATH_OFFSET = 5, SHORTEST_REQUEST = sizeof "POST /containers/x/exec HTTP/1.1" };

static long find_end_of_path(__u32 index, struct thread_scratch** state) {
  const char byte = (*state)->request.path[index % LW_MAX_REQUEST_PATH];
  if (byte != ' ' && byte != '?') return 0;
  (*state)->filled = index;
  return 1;
}

// Returns false unless it is a Unix socket, connected to one that has an address.
static __always_inline bool read_server(struct file* file, struct lw_container_request* record) {
  if (!bpf_core_type_exists(struct unix_sock___own)) return false;
  if ((BPF_CORE_READ(file, f_inode, i_mode) & TYPE_MASK) != TYPE_SOCKET) return false;
  struct socket* endpoint = BPF_CORE_READ(file, private_data);
  struct sock* sock = BPF_CORE_READ(endpoint, sk);
  if (BPF_CORE_READ(sock, __sk_common.skc_family) != FAMILY_UNIX) return false;
  struct unix_sock___own* peer = (void*)BPF_CORE_READ((struct unix_sock___own*)sock, peer);
  struct unix_address___own* address = BPF_CORE_READ(peer, addr);
  const struct cred* server = BPF_CORE_READ(sock, sk_peer_cred);
  if (!address || !server) return false;
  record->server_uid = BPF_CORE_READ(server, euid.val);
  return bpf_probe_read_kernel_str(record->server, sizeof record->server,
                                   (void*)address + bpf_core_field_offset(address->name) + sizeof(short)) > 1;
}

VERIFIED_ONCE int report_container_request(__u32 run, __u32 fd, __u64 text, __u64 written) {
  struct thread_scratch* scratch = make_scratch();
  if (!scratch || !read_server(own_file(fd), &scratch->request)) return 0;
  struct lw_container_request* record = &scratch->request;
  __u64 bytes = written - REQUEST_PATH_OFFSET;
  barrier_var(bytes);
  if (bytes > LW_MAX_REQUEST_PATH) bytes = LW_MAX_REQUEST_PATH;
  if (bpf_probe_read_user(record->path, bytes, (void*)text + REQUEST_PATH_OFFSET)) return 0;
  scratch->filled = 0;
  bpf_loop(bytes, find_end_of_path, &scratch, 0);

  __u64 stem_bytes = scratch->filled - (sizeof "/start" - 1);
  barrier_var(stem_bytes);
  if (stem_bytes >= LW_MAX_REQUEST_PATH) return 0;
  const char* ending = record->path + stem_bytes;
  if (bpf_strncmp(ending, 6, "/start") && bpf_strncmp(ending + 1, 5, "/exec")) return 0;
  record->header = (struct lw_header){bpf_ktime_get_ns(), LW_CONTAINER_REQUEST, run,
                                      visible_pid((void*)bpf_get_current_task()), current_tid()};
  submit(&record->header, offsetof(struct lw_container_request, path) + stem_bytes + sizeof "/start" - 1,
         URGENT);
  return 0;
}

// After a call from LW_CALL_WRITE to LW_CALL_SEND_MESSAGE. `buffer` is its second argument.
static __always_inline void after_send(__u32 run, __u8 call, __u32 fd, __u64 buffer, long written) {
  if (call == LW_CALL_SEND_MESSAGE) buffer = user_word(buffer + offsetof(struct user_msghdr, msg_iov));
  if (call == LW_CALL_SEND_MESSAGE || call == LW_CALL_WRITE_VECTOR) buffer = user_word(buffer);
  char opening[sizeof REQUEST_OPENING - 1];
  if (!bpf_probe_read_user(opening, sizeof opening, (void*)buffer) &&
      !bpf_strncmp(opening, sizeof opening, REQUEST_OPENING))
    report_container_request(run, fd, buffer, written);
}

static __always_inline bool may_send_a_request(__u8 call, long written) {
  return call >= LW_CALL_WRITE && call <= LW_CALL_SEND_MESSAGE && written >= SHORTEST_REQUEST;
}

// A job's `docker run` is in no run. This hears it, at a small part of what the hooks of a run cost the host.
SEC("tp_btf/sys_exit")
int BPF_PROG(client_syscall_exit, struct pt_regs* regs, long result) {
  const __u8 call = call_of(regs);
  if (may_send_a_request(call, result) && is_64_bit(regs) && !find_process(current_tgid()))
    after_send(0, call, call_argument(regs, 0), call_argument(regs, 1), result);
  return 0;
}
