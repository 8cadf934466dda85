"""Pages that go to swap and come back are not new memory."""
import json
import subprocess

from qemu import LEAKWATCH

SUITE = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 128 << 20 };

static void mark(const char* text) {
  char path[64];
  snprintf(path, sizeof path, "/dev/null/leakwatch/1/%s", text);
  (void)!access(path, F_OK);
}

int main(void) {
  mark("begin/keeps");
  volatile char* block = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void*)block, SIZE, MADV_NOHUGEPAGE);
  memset((void*)block, 1, SIZE);
  madvise((void*)block, SIZE, MADV_PAGEOUT);
  char line[256];
  for (FILE* status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status) || fclose(status);)
    if (strncmp(line, "VmSwap:", 7) == 0) fputs(line, stdout);
  for (int at = SIZE - 1; at > 0; at -= 4096) (void)block[at];
  mark("end/keeps");
}
"""


def test_swapping_in_takes_no_memory(shared_guest):
    (shared_guest.out / "swaps.c").write_text(SUITE)
    subprocess.run(["cc", "-O1", "-g", "swaps.c", "-o", "swaps"], cwd=shared_guest.out, check=True)
    job = shared_guest.run(f"{LEAKWATCH} run --no-inject --json swaps.json -- ./swaps")
    assert int(job.stdout.split()[-2]) > 64 << 10, "little was swapped out"

    (finding,) = json.loads((shared_guest.out / "swaps.json").read_text())["findings"]
    assert 124 << 20 < finding["bytes"] < 132 << 20
    assert 120 << 20 < sum(stack["bytes"] for stack in finding["stacks"]) < 132 << 20
