// baseline_probes TRACEPOINT...: attaches a program that does nothing to each, until stdin ends.
#include <bpf/bpf.h>
#include <stdio.h>

int main(int argc, char** argv) {
  const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};
  for (int i = 1; i < argc; i++) {
    const int held = bpf_raw_tracepoint_open(
        argv[i], bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "empty", "GPL", return_zero, 2, NULL));
    if (held < 0) return perror(argv[i]), 1;
  }
  puts("ready");
  fflush(stdout);
  while (getchar() != EOF) continue;
}
