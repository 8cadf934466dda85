// Says what an open file is: its path, or its addresses.
#pragma once

#include "ring.bpf.h"

enum { MAX_PATH_DEPTH = 64 };
enum { TYPE_MASK = 0170000, TYPE_SOCKET = 0140000, FAMILY_UNIX = 1, FAMILY_INET = 2, FAMILY_INET6 = 10 };

// These may be modules, or configured out, on the machine that builds the program.
struct unix_address___own {
  int len;
  struct sockaddr_un___own {
    unsigned short sun_family;
    char sun_path[LW_UNIX_PATH_BYTES];
  } name[0];
} __attribute__((preserve_access_index));
struct unix_sock___own {
  struct unix_address___own* addr;
  struct sock* peer;
} __attribute__((preserve_access_index));
struct sock_common___ipv6 {
  struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
} __attribute__((preserve_access_index));

// What the current process has open under this number, which must be within its table.
static __always_inline struct file* own_file(__u32 fd) {
  struct file** files = BPF_CORE_READ((struct task_struct*)bpf_get_current_task(), files, fdt, fd);
  return (struct file*)kernel_word(files + fd);
}

static __always_inline bool append_name(struct thread_scratch* scratch, const void* name) {
  const __u32 filled = scratch->filled;
  if (filled >= LW_MAX_PATH) return false;
  const long bytes = bpf_probe_read_kernel_str(scratch->path + filled, LW_MAX_NAME, name);
  if (bytes <= 0 || filled + bytes > LW_MAX_PATH) return false;
  scratch->filled = filled + bytes;
  return true;
}

static long climb_path(__u32 round, struct thread_scratch** state) {
  struct thread_scratch* scratch = *state;
  struct dentry* dentry = (void*)scratch->cursor;
  struct mount* mount = (void*)scratch->mount;

  if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
    struct mount* outer = BPF_CORE_READ(mount, mnt_parent);
    if (outer == mount) {
      const char root[] = "/";
      append_name(scratch, root);
      return 1;
    }
    scratch->cursor = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
    scratch->mount = (__u64)outer;
    return 0;
  }
  scratch->cursor = (__u64)BPF_CORE_READ(dentry, d_parent);
  // A dentry that is its own parent, such as an eventfd's, has a name and no path.
  return !append_name(scratch, BPF_CORE_READ(dentry, d_name.name)) || scratch->cursor == (__u64)dentry;
}

// Fills scratch->path and returns its length. bpf_d_path is refused in tracepoints.
static __always_inline __u32 read_path_at(__u64 path_address) {
  struct path* path = (void*)path_address;
  struct thread_scratch* scratch = own_scratch();
  if (!scratch) return 0;
  scratch->cursor = (__u64)BPF_CORE_READ(path, dentry);
  scratch->mount = (__u64)BPF_CORE_READ(path, mnt) - bpf_core_field_offset(struct mount, mnt);
  scratch->filled = 0;
  bpf_loop(MAX_PATH_DEPTH, climb_path, &scratch, 0);
  return scratch->filled;
}

static __always_inline __u64 path_of_file(__u64 file_address) {
  return file_address + bpf_core_field_offset(struct file, f_path);
}

static __always_inline __u32 read_path(__u64 file_address) {
  return file_address ? read_path_at(path_of_file(file_address)) : 0;
}

static __always_inline __u32 read_unix_address(struct sock* sock, struct lw_handle_seen* record) {
  if (!bpf_core_type_exists(struct unix_sock___own)) return 0;
  struct unix_sock___own* own = (void*)sock;
  struct unix_address___own* address = BPF_CORE_READ(own, addr);
  struct unix_sock___own* peer = (void*)BPF_CORE_READ(own, peer);
  record->socket.accepted = address && peer;
  if (!address) address = BPF_CORE_READ(peer, addr);
  if (!address) return 0;
  const __u64 bytes = BPF_CORE_READ(address, len) - sizeof(short);
  if (bytes > LW_UNIX_PATH_BYTES) return 0;
  bpf_probe_read_kernel(record->path, bytes,
                        (void*)address + bpf_core_field_offset(address->name) + sizeof(short));
  return bytes;
}

// Returns how much of record->path it used.
static __always_inline __u32 read_socket(struct file* file, struct lw_handle_seen* record) {
  struct socket* endpoint = BPF_CORE_READ(file, private_data);
  struct sock* sock = BPF_CORE_READ(endpoint, sk);
  struct sock_common* common = (void*)sock;
  struct lw_socket* socket = &record->socket;
  socket->family = BPF_CORE_READ(common, skc_family);
  socket->type = BPF_CORE_READ(sock, sk_type);
  socket->protocol = BPF_CORE_READ(sock, sk_protocol);
  socket->listening = BPF_CORE_READ(common, skc_state) == TCP_LISTEN;
  if (socket->family == FAMILY_UNIX) return read_unix_address(sock, record);

  // An accepted socket is a clone of its listener, backlog and all. A client has none.
  socket->accepted = !socket->listening && BPF_CORE_READ(sock, sk_max_ack_backlog);
  socket->local_port = BPF_CORE_READ(common, skc_num);
  socket->peer_port = bpf_ntohs(BPF_CORE_READ(common, skc_dport));
  struct sock_common___ipv6* ipv6 = (void*)sock;
  if (socket->family == FAMILY_INET) {
    bpf_core_read(socket->local, 4, &common->skc_rcv_saddr);
    bpf_core_read(socket->peer, 4, &common->skc_daddr);
  } else if (socket->family == FAMILY_INET6 && bpf_core_field_exists(ipv6->skc_v6_daddr)) {
    bpf_core_read(socket->local, 16, &ipv6->skc_v6_rcv_saddr);
    bpf_core_read(socket->peer, 16, &ipv6->skc_v6_daddr);
  }
  return 0;
}

// Completes and sends scratch->handle, whose header and fd the caller has set.
VERIFIED_ONCE int submit_file(__u64 file_address) {
  struct file* file = (void*)file_address;
  struct thread_scratch* scratch = own_scratch();
  if (!scratch) return 0;
  struct lw_handle_seen* record = &scratch->handle;
  struct inode* inode = BPF_CORE_READ(file, f_inode);
  record->inode = BPF_CORE_READ(inode, i_ino);
  record->mode = BPF_CORE_READ(inode, i_mode);
  record->links = BPF_CORE_READ(inode, i_nlink) != 0;
  record->device = BPF_CORE_READ(inode, i_sb, s_dev);
  record->filesystem = BPF_CORE_READ(inode, i_sb, s_magic);
  __builtin_memset(&record->socket, 0, sizeof record->socket);

  __u64 path_bytes = 0;
  if ((record->mode & TYPE_MASK) == TYPE_SOCKET) {
    path_bytes = read_socket(file, record);
  } else {
    path_bytes = read_path(file_address);
    barrier_var(path_bytes);
    if (path_bytes > LW_MAX_PATH) return 0;
    bpf_probe_read_kernel(record->path, path_bytes, scratch->path);
  }
  barrier_var(path_bytes);
  if (path_bytes > LW_MAX_PATH) return 0;
  submit(&record->header, offsetof(struct lw_handle_seen, path) + path_bytes, ROUTINE);
  return 0;
}
