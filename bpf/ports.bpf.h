// Notes who binds each TCP and UDP port, who takes the ephemeral ones, and each time that a port is refused.
#pragma once

#include "describe.bpf.h"
#include "refusals.bpf.h"

enum { ERROR_ADDRESS_IN_USE = 98, ERROR_NO_ADDRESS = 99, ERROR_IN_PROGRESS = 115 };

enum { MULTIPATH_TCP = 262 };  // as Go's listeners are

// How sockaddr_in and sockaddr_in6 begin.
struct asked_address {
  __u16 family;
  __u16 port;
  __u8 ipv4[4];
};
enum { IPV6_ADDRESS_OFFSET = 8 };

static __always_inline struct net* network_of(struct sock* sock) {
  return BPF_CORE_READ(sock, __sk_common.skc_net.net);
}

// Null for anything but a TCP or UDP socket.
static __always_inline struct sock* describe_port(struct file* file, struct lw_port* record) {
  if ((BPF_CORE_READ(file, f_inode, i_mode) & TYPE_MASK) != TYPE_SOCKET) return NULL;
  struct socket* endpoint = BPF_CORE_READ(file, private_data);
  struct sock* sock = BPF_CORE_READ(endpoint, sk);
  record->family = BPF_CORE_READ(sock, __sk_common.skc_family);
  record->protocol = BPF_CORE_READ(sock, sk_protocol);
  if (record->family != FAMILY_INET && record->family != FAMILY_INET6) return NULL;
  if (record->protocol == MULTIPATH_TCP) record->protocol = IPPROTO_TCP;
  return record->protocol == IPPROTO_TCP || record->protocol == IPPROTO_UDP ? sock : NULL;
}

static __always_inline void read_bound_address(struct sock* sock, struct lw_port* record) {
  struct sock_common___ipv6* ipv6 = (void*)sock;
  record->port = BPF_CORE_READ(sock, __sk_common.skc_num);
  if (record->family == FAMILY_INET) {
    bpf_core_read(record->address, 4, &sock->__sk_common.skc_rcv_saddr);
  } else if (bpf_core_field_exists(ipv6->skc_v6_rcv_saddr)) {
    bpf_core_read(record->address, 16, &ipv6->skc_v6_rcv_saddr);
  }
}

// Sampled over the whole run, since a loop of short processes takes one port each.
static __always_inline void count_ephemeral_port(struct watched_process* process, struct sock* sock) {
  struct lw_run* run = bpf_map_lookup_elem(&runs, &process->run);
  struct net* network = network_of(sock);
  if (run && __sync_fetch_and_add(&run->ports_taken, 1) % LW_PORTS_PER_SAMPLE == LW_PORTS_PER_SAMPLE - 1 &&
      has_room_for_detail(process))
    submit_number(LW_PORTS_TAKEN, process, current_tid(), BPF_CORE_READ(network, ns.inum));
}

// So that the kill of a container can be told to those who use it. A peer over IPv6 reads as 127.0.0.6.
static __always_inline void report_peer(struct watched_process* process, struct sock* sock) {
  const __u64 peer = (__u64)bpf_ntohl(BPF_CORE_READ(sock, __sk_common.skc_daddr)) << 16 |
                     bpf_ntohs(BPF_CORE_READ(sock, __sk_common.skc_dport));
  if (peer == process->last_peer || !has_room_for_stacks()) return;
  process->last_peer = peer;
  submit_number(LW_PEER_CONNECTED, process, current_tid(), peer);
}

// `address` is the call's second argument, which listen does not have.
VERIFIED_ONCE int after_port_call(__u32 call, __u32 fd, __u64 address, long result) {
  const bool is_refused = result == (call == LW_CALL_CONNECT ? -ERROR_NO_ADDRESS : -ERROR_ADDRESS_IN_USE);
  const bool took_port = call != LW_CALL_LISTEN && (result == 0 || result == -ERROR_IN_PROGRESS);
  struct watched_process* process = is_refused || took_port ? find_process(current_tgid()) : NULL;
  if (!process) return 0;
  struct lw_port record = {.call = call};
  struct file* file = own_file(fd);
  struct sock* sock = describe_port(file, &record);
  if (!sock) return 0;

  const bool is_tcp = record.protocol == IPPROTO_TCP;
  struct asked_address asked = {};
  if (call == LW_CALL_BIND && bpf_probe_read_user(&asked, sizeof asked, (void*)address)) return 0;
  if (took_port && is_tcp && !asked.port) count_ephemeral_port(process, sock);
  if (call == LW_CALL_CONNECT && took_port && is_tcp) report_peer(process, sock);
  if (call == LW_CALL_CONNECT && (took_port || !is_tcp)) return 0;

  if (call == LW_CALL_BIND && is_refused) {
    record.port = bpf_ntohs(asked.port);
    if (record.family == FAMILY_INET)
      __builtin_memcpy(record.address, asked.ipv4, sizeof asked.ipv4);
    else
      bpf_probe_read_user(record.address, sizeof record.address, (void*)address + IPV6_ADDRESS_OFFSET);
  } else if (call != LW_CALL_CONNECT) {
    read_bound_address(sock, &record);
  }
  if (is_refused ? is_repeated_refusal(process, record.port) : !has_room_for_detail(process)) return 0;
  if (!is_refused && record.port == process->refused_what) process->refused_ns = 0;

  struct net* network = network_of(sock);
  record.header = header_for(is_refused ? LW_PORT_REFUSED : LW_PORT_BOUND, process, current_tid());
  record.inode = BPF_CORE_READ(file, f_inode, i_ino);
  record.network = BPF_CORE_READ(network, ns.inum);
  // The count starts at one.
  record.time_wait = BPF_CORE_READ(network, ipv4.tcp_death_row.tw_refcount.refs.counter) - 1;
  submit(&record.header, sizeof record, is_refused ? URGENT : ROUTINE);
  return 0;
}
