// Tests that fail for a port, and for room in the small tmpfs that is the working folder.
#include "marks.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/stat.h>

#define FAILING_TEST(name) \
  for (int once = (mark("begin", name), 1); once; once = (mark("end,outcome=failed", name), 0))

static struct sockaddr_in address = {.sin_family = AF_INET};

static void take_port(void) {
  socklen_t length = sizeof address;
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(fd, (void*)&address, length) == 0 && listen(fd, 1) == 0) getsockname(fd, (void*)&address, &length);
}

static void fill(const char* name, int mebibytes) {
  static char block[MIB];
  const int fd = open(name, O_WRONLY | O_CREAT, 0600);
  while (mebibytes-- && write(fd, block, sizeof block) > 0) continue;
  close(fd);
}

int main(void) {
  TEST("keeps_the_port") take_port();
  FAILING_TEST("wants_the_port") take_port();
  TEST("fills") {
    mkdir("models", 0700);
    fill("models/dense.bin", 7);
  }
  FAILING_TEST("writes") fill("corpus", 3);
  TEST("maps") {
    const int fd = open("ring", O_RDWR | O_CREAT, 0600);
    if (ftruncate(fd, MIB) == 0) memset(mmap(NULL, MIB, PROT_WRITE, MAP_SHARED, fd, 0), 1, MIB);
  }
}
