// Takes memory in each way that a counter could miss. Each test prints the kernel's own figure.
#include "marks.h"

#include <fcntl.h>
#include <pthread.h>

static pthread_barrier_t all_have_taken;

static void print_truth(const char* name) {
  char line[256];
  long kib = 0, total = 0;
  FILE* rollup = fopen("/proc/self/smaps_rollup", "r");
  while (fgets(line, sizeof line, rollup)) {
    if (sscanf(line, "Anonymous: %ld", &kib) || sscanf(line, "Pss_Shmem: %ld", &kib) ||
        sscanf(line, "Swap: %ld", &kib)) {
      total += kib;
    }
  }
  fclose(rollup);
  printf("%s %ld\n", name, total << 10);
}

static void* take_and_stay(void* unused) {
  take(200 << 10);  // little enough to stay in a thread's cache of the counter
  pthread_barrier_wait(&all_have_taken);
  pause();
  return unused;
}

#define MEASURED(name) TEST(name) for (int first = 1; first; first = (print_truth(name), 0))

int main(void) {
  char* block = NULL;
  MEASURED("touch") block = take(60 * MIB);
  MEASURED("unmap_half") munmap(block, 30 * MIB);
  MEASURED("spike") munmap(take(100 * MIB), 100 * MIB);
  MEASURED("reserve") reserve(4096 * MIB, MAP_PRIVATE | MAP_NORESERVE);
  MEASURED("populate") reserve(20 * MIB, MAP_PRIVATE | MAP_POPULATE);
  MEASURED("read")(void) !read(open("/dev/zero", O_RDONLY), reserve(20 * MIB, MAP_PRIVATE), 20 * MIB);
  MEASURED("shared") memset(reserve(20 * MIB, MAP_SHARED), 1, 20 * MIB);
  MEASURED("swap_out") madvise(block + 30 * MIB, 30 * MIB, MADV_PAGEOUT);
  MEASURED("threads") {
    pthread_t thread;
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 128 << 10);
    pthread_barrier_init(&all_have_taken, NULL, 41);
    for (int i = 0; i < 40; i++) pthread_create(&thread, &small_stack, take_and_stay, NULL);
    pthread_barrier_wait(&all_have_taken);
  }
}
