// The records that say which code took memory or opened a descriptor.
#pragma once

#include "python_layout.h"
#include "records.h"

enum {
  LW_STACK_BYTES = 8192,
  LW_PYTHON_FRAMES = 32,
  LW_PYTHON_NAME_BYTES = 256,
  LW_PYTHON_FILE_BYTES = 512,
  LW_PYTHON_LINE_TABLE_BYTES = 4096,
};

// They are no events, but explain others, so their types have a range of their own.
#define LW_STACK 0x100
#define LW_PYTHON_CODE 0x101
#define LW_CODE_MAPPED 0x102

// In place of a descriptor: the stack belongs to the thread's next LW_MEMORY_TAKEN.
#define LW_STACK_OF_MEMORY (-1)

struct lw_python_frame {
  __u64 code;    // the id of an earlier lw_python_code
  __s64 offset;  // in bytes, into its instructions
};

// Enough to unwind a stack from a system call or a fault.
struct lw_registers {
  __u64 instruction, stack, frame;
  __u64 extra;  // rbx on x86-64, and the link register on arm64
};

// LW_STACK. It comes just before the record that it explains, and may be missing.
struct lw_stack {
  struct lw_header header;
  __s32 fd;
  __u32 python_depth;
  __u64 taken_ns;  // on the header's clock
  struct lw_registers registers;
  struct lw_python_frame python[LW_PYTHON_FRAMES];
  char native[LW_STACK_BYTES];  // from the stack pointer up, as far as it could be read
};

// LW_PYTHON_CODE: a code object, the first time that a process's stack has it.
struct lw_python_code {
  struct lw_header header;
  __u64 id;
  __s32 first_line;
  __u16 minor_version;
  __u16 name_bytes, file_bytes, line_table_bytes;
  __u8 name_width, file_width;  // bytes to a character
  char name[LW_PYTHON_NAME_BYTES];
  char file[LW_PYTHON_FILE_BYTES];
  char line_table[LW_PYTHON_LINE_TABLE_BYTES];
};

// LW_CODE_MAPPED: part of a file became executable. `path` is as lw_handle_seen has it.
struct lw_code_mapped {
  struct lw_header header;
  __u64 start, end, offset;
  __u64 inode;
  __u64 size;
  __u32 device;
  __u32 generation;  // with the size, tells a rebuilt file from the one whose inode it reuses
  char path[LW_MAX_PATH];
};
