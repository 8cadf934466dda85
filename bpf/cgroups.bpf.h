// Knows a container by its cgroup, whose name has the container's id under every engine and driver.
#pragma once

#include "ring.bpf.h"

enum { CONTAINER_ID_DIGITS = 64, MAX_CGROUPS_CLIMBED = 6 };

static __always_inline int memory_controller(void) {
  return bpf_core_enum_value_exists(enum cgroup_subsys_id, memory_cgrp_id)
             ? bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id)
             : -1;
}

static __always_inline bool could_hold_an_id(const char* name) {
  char start[CONTAINER_ID_DIGITS + 1];
  return bpf_probe_read_kernel_str(start, sizeof start, name) == sizeof start;
}

// The address of the name of the nearest cgroup that may be the task's container, or 0.
VERIFIED_ONCE __u64 container_cgroup_of(__u64 task_address) {
  if (memory_controller() < 0) return 0;
  const void* states = (void*)BPF_CORE_READ((struct task_struct*)task_address, cgroups) +
                       bpf_core_field_offset(struct css_set, subsys);
  struct cgroup_subsys_state* state = (void*)kernel_word(states + memory_controller() * sizeof state);
  for (int climbed = 0; climbed < MAX_CGROUPS_CLIMBED && state; climbed++) {
    const char* name = BPF_CORE_READ(state, cgroup, kn, name);
    if (could_hold_an_id(name)) return (__u64)name;
    state = BPF_CORE_READ(state, parent);
  }
  return 0;
}

static __always_inline void read_container_cgroup(struct task_struct* task, char name[LW_CGROUP_NAME_BYTES]) {
  const __u64 found = container_cgroup_of(address_of(task));
  name[0] = '\0';
  if (found) bpf_probe_read_kernel_str(name, LW_CGROUP_NAME_BYTES, (void*)found);
}

// Whether the current process is pid 1 of a container that its parent is outside of.
static __always_inline bool leads_a_container(void) {
  struct task_struct* task = (void*)bpf_get_current_task();
  struct pid* pid = BPF_CORE_READ(task, thread_pid);
  struct upid* innermost = (void*)pid + bpf_core_field_offset(struct pid, numbers) +
                           BPF_CORE_READ(pid, level) * bpf_core_type_size(struct upid);
  if (BPF_CORE_READ(innermost, nr) != 1) return false;
  const __u64 own = container_cgroup_of((__u64)task);
  return own && own != container_cgroup_of((__u64)BPF_CORE_READ(task, real_parent));
}

// Version 1 has a hierarchy for each controller, so only the one with memory is heard.
SEC("tp_btf/cgroup_notify_populated")
int BPF_PROG(on_cgroup_populated, struct cgroup* cgroup, const char* path, int is_populated) {
  if (memory_controller() < 0 || !(BPF_CORE_READ(cgroup, root, subsys_mask) >> memory_controller() & 1))
    return 0;
  if (!could_hold_an_id(BPF_CORE_READ(cgroup, kn, name))) return 0;
  struct lw_cgroup_changed* record = bpf_ringbuf_reserve(current_ring(), sizeof *record, 0);
  if (!record) return count_loss(0, LW_LOSS_RING_FULL);
  record->header = (struct lw_header){bpf_ktime_get_ns(), LW_CGROUP_CHANGED};
  record->is_populated = is_populated;
  bpf_probe_read_kernel_str(record->path, sizeof record->path, path);
  bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
  return 0;
}
