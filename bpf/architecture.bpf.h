// All that differs between x86-64 and arm64. The kernel's structures are declared here, so vmlinux.h may come
// from a kernel of either kind.
#pragma once

#include "state.bpf.h"

#include "stack_records.h"

#if defined(__TARGET_ARCH_x86)

struct pt_regs___own {
  unsigned long di, si, dx, r10, r8, r9, orig_ax, cs, ip, sp, bp, bx;
} __attribute__((preserve_access_index));
struct thread_struct___own {
  unsigned long fsbase;
} __attribute__((preserve_access_index));
#define THREAD_POINTER thread.fsbase

enum {
  TLS_DIRECTION = -1,   // thread-local variables lie below the thread pointer, and struct pthread above
  MAX_PTHREAD_GAP = 0,  // how far pthread_self() is below the thread pointer
  STACK_KEPT_BYTES = 32 << 10,  // of an ending thread: glibc's PTHREAD_STACK_MIN, and up to a page
};

static __always_inline __u64 call_number(struct pt_regs* regs) {
  return ((struct pt_regs___own*)regs)->orig_ax;
}

static __always_inline __u64 call_argument(struct pt_regs* regs, const int index) {
  struct pt_regs___own* own = (void*)regs;
  switch (index) {
    case 0: return own->di;
    case 1: return own->si;
    case 2: return own->dx;
    case 3: return own->r10;
    case 4: return own->r8;
    default: return own->r9;
  }
}

static __always_inline bool is_64_bit(struct pt_regs* regs) {
  enum { CODE_SEGMENT_64_BIT = 0x33 };
  return ((struct pt_regs___own*)regs)->cs == CODE_SEGMENT_64_BIT;
}

static __always_inline struct lw_registers unwinding_registers(struct pt_regs* regs) {
  struct pt_regs___own* own = (void*)regs;
  return (struct lw_registers){own->ip, own->sp, own->bp, own->bx};
}

#elif defined(__TARGET_ARCH_arm64)

struct pt_regs___own {
  __u64 regs[31], sp, pc, pstate, orig_x0;
  __s32 syscallno;
} __attribute__((preserve_access_index));
struct thread_struct___own {
  struct {
    unsigned long tp_value;
  } uw;
} __attribute__((preserve_access_index));
// The kernel's copy is made as a thread is created, and whenever it is switched out.
#define THREAD_POINTER thread.uw.tp_value

enum { TLS_DIRECTION = 1, MAX_PTHREAD_GAP = 4096, STACK_KEPT_BYTES = 208 << 10 };

static __always_inline __u64 call_number(struct pt_regs* regs) {
  return ((struct pt_regs___own*)regs)->syscallno;
}

// The result takes the place of the first.
static __always_inline __u64 call_argument(struct pt_regs* regs, const int index) {
  struct pt_regs___own* own = (void*)regs;
  switch (index) {
    case 0: return own->orig_x0;
    case 1: return own->regs[1];
    case 2: return own->regs[2];
    case 3: return own->regs[3];
    case 4: return own->regs[4];
    default: return own->regs[5];
  }
}

static __always_inline bool is_64_bit(struct pt_regs* regs) {
  enum { STATE_32_BIT = 0x10 };
  return !(((struct pt_regs___own*)regs)->pstate & STATE_32_BIT);
}

static __always_inline struct lw_registers unwinding_registers(struct pt_regs* regs) {
  struct pt_regs___own* own = (void*)regs;
  return (struct lw_registers){own->pc, own->sp, own->regs[29], own->regs[30]};
}

#else
#error "the probes know x86-64 and arm64"
#endif

struct task_struct___own {
  struct thread_struct___own thread;
} __attribute__((preserve_access_index));

static __always_inline __u64 thread_pointer_of(struct task_struct* task) {
  return BPF_CORE_READ((struct task_struct___own*)task, THREAD_POINTER);
}

// As the task left them when it entered the kernel. `task` must be a typed pointer.
static __always_inline struct pt_regs* user_registers(struct task_struct* task) {
  return (void*)bpf_task_pt_regs(task);
}
