#pragma once

// Where one build of CPython keeps what a walk of its stack needs. The probes and user space walk
// by the same table. Fields are byte offsets, named after the struct that they are in.
struct python_layout {
  // In the binary as linked; add the load bias to find them in a process.
  unsigned long long runtime_address;    // _PyRuntime
  unsigned long long code_type_address;  // PyCode_Type

  unsigned short minor_version;
  unsigned short runtime_interpreters;
  unsigned short interpreter_next;
  unsigned short interpreter_threads;
  unsigned short thread_id;  // pthread_self(), which is the thread's FS base
  unsigned short thread_frame;
  short cframe_frame;  // 3.11 and 3.12 reach the frame through a _PyCFrame; -1 elsewhere
  unsigned short frame_previous;
  unsigned short frame_code;
  unsigned short frame_instruction;  // a pointer into the code object; in 3.10, an index
  unsigned short frame_owner;
  unsigned short first_shim_owner;  // frames of this owner and above are no function's; 0 if none are
  unsigned short code_name;
  unsigned short code_file;
  unsigned short code_first_line;
  unsigned short code_line_table;
  unsigned short code_instructions;
  unsigned short ascii_text;  // where the characters of a compact string begin
  unsigned short wide_text;
};

// What no known version has changed.
enum {
  PYTHON_OBJECT_TYPE = 8,
  PYTHON_OBJECT_LENGTH = 16,
  PYTHON_BYTES_DATA = 32,
  PYTHON_FREE_THREADED_BYTES_DATA = 48,
  PYTHON_STRING_STATE = 32,
  PYTHON_STRING_COMPACT = 0x20,
  PYTHON_STRING_ASCII = 0x40,
  PYTHON_THREAD_NEXT = 8,
  PYTHON_THREAD_INTERPRETER = 16,
  PYTHON_REFERENCE_TAG = 1,  // from 3.14, set in a frame's pointer to its code if that is immortal
};
