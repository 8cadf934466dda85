// A marked test that takes 300 MiB and 30 descriptors. With "populate", one call takes as much first.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BYTES = 300 << 20 };
void* volatile kept;

__attribute__((noinline)) void devour(void) { kept = memset(malloc(BYTES), 1, BYTES); }

__attribute__((noinline)) void hoard(void) {
  for (int i = 0; i < 30; i++) open("/dev/zero", O_RDONLY);
}

int main(int count, char** words) {
  access("/dev/null/leakwatch/1/begin/runaway", F_OK);
  if (count > 1 && strcmp(words[1], "populate") == 0) {
    kept = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  }
  hoard();
  devour();
  access("/dev/null/leakwatch/1/end/runaway", F_OK);
}
