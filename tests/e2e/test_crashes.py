"""A process that a thread ends, during a test that did not start that thread."""
import pytest

SUITE = """
    #include <pthread.h>
    #include <semaphore.h>
    #include <stdlib.h>
    #include <sys/resource.h>
    #include <unistd.h>

    #define MARK(text) access("/dev/null/leakwatch/1/" text, F_OK)
    static sem_t job;
    static volatile int is_in_later_test;

    static void* left_behind(void* unused) {
      while (!is_in_later_test) usleep(20000);
      usleep(200000);
      FAULT;
    }
    static void* pool_worker(void* unused) {
      sem_wait(&job);
      FAULT;
    }

    int main() {
      pthread_t thread;
      setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
      sem_init(&job, 0, 0);
      MARK("begin/starter");
      pthread_create(&thread, NULL, THREAD, NULL);
      usleep(50000);
      MARK("end/starter");
      MARK("begin/running");
      is_in_later_test = 1;
      sem_post(&job);
      sleep(30);
    }
"""
FAULTS = {"segfault": "*(volatile int*)0 = 1", "abort": "abort()", "exit": "exit(3)"}


def death_in(project, thread, fault):
    program = project.compile_c(SUITE, f"-DTHREAD={thread}", f"-DFAULT={FAULTS[fault]}", "-pthread")
    run = project.watch(program)
    (death,) = run.findings("death", "fatal")
    return run, death


@pytest.mark.parametrize("fault", ["segfault", "abort", pytest.param("exit", marks=pytest.mark.long)])
def test_the_test_that_left_the_thread_is_the_culprit(project, fault):
    run, death = death_in(project, "left_behind", fault)
    assert (death["tests"], death["victims"]) == (["starter"], ["running"])
    assert "which harmed running" in run.stderr


def test_a_job_that_crashes_a_pools_thread_is_the_running_tests(project):
    _, death = death_in(project, "pool_worker", "segfault")
    assert (death["tests"], death["victims"]) == (["running"], [])
    assert "a thread that starter started" in death["evidence"]
