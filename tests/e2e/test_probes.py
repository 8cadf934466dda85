"""What the kernel side sees, through small C and shell suites."""
import pytest

from core_checks import WORKLOADS, check_leaves_everything, check_memory_ways
from harness import LEAKWATCH, MIB


def watch_c(project, source, **options):
    return project.watch(project.compile_c(source, f"-I{WORKLOADS}"), **options)


def test_memory_agrees_with_the_kernel(project):
    run = watch_c(project, (WORKLOADS / "memory_ways.c").read_text())
    check_memory_ways(run.report, run.stdout)


def test_every_kind_of_leak_is_named(project):
    check_leaves_everything(watch_c(project, (WORKLOADS / "leaves_everything.c").read_text()).report)


def test_a_replaced_descriptor_changes_owner_and_a_redirected_one_does_not(project):
    run = watch_c(
        project,
        """
        #include "marks.h"
        #include <fcntl.h>
        int main(void) {
          int replaced = 0, redirected = 0;
          TEST("opens") replaced = open("/dev/null", 0), redirected = open("/dev/null", 0);
          TEST("replaces") close(replaced), open("/dev/null", 0);
          TEST("redirects") dup2(0, redirected), dup2(0, 1);
        }""",
    )
    assert [test["handles_left"] for test in run.tests] == [1, 1, 0]
    assert (run.test("replaces")["handles_opened"], run.test("replaces")["handles_closed"]) == (1, 1)


def test_every_change_is_seen_in_a_large_and_full_table(project):
    """Full stretches of it are skipped at a boundary, unless a call has touched them."""
    run = watch_c(
        project,
        """
        #include "marks.h"
        #include <fcntl.h>
        #include <sys/resource.h>
        #include <sys/socket.h>
        static void receive_one(int* ends) {  // a descriptor that arrives by a call that is not followed
          char byte, room[CMSG_SPACE(sizeof(int))] = {0};
          struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1}, .msg_iovlen = 1,
                                   .msg_control = room, .msg_controllen = sizeof room};
          *CMSG_FIRSTHDR(&message) = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
          sendmsg(ends[0], &message, 0), recvmsg(ends[1], &message, 0);
        }
        int main(void) {
          int ends[2];
          setrlimit(RLIMIT_NOFILE, &(struct rlimit){19000, 19000});
          socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
          TEST("fills") for (int i = 0; i < 4500; i++) open("/dev/null", 0);
          TEST("rests") {}
          TEST("replaces") close(100), open("/dev/zero", 0);
          TEST("closes") close(200);
          TEST("receives") receive_one(ends);
          TEST("jumps") dup2(0, 18000);
          TEST("closes unseen") close_range(300, 309, 0);
        }""",
    )
    closed_later = 12
    assert [test["handles_left"] for test in run.tests] == [4500 - closed_later, 0, 1, 0, 1, 1, 0]
    assert run.test("closes unseen")["handles_closed"] == 10


SIDE_BY_SIDE = """
    #include "marks.h"
    #include <fcntl.h>
    #include <pthread.h>
    static pthread_barrier_t start;
    static volatile int finished;
    static void* first(void* unused) {
      mark("begin,thread", "first"), pthread_barrier_wait(&start);
      FIRST;
      return finished = 1, mark("end", "first"), unused;
    }
    static void* second(void* unused) {
      mark("begin,thread", "second"), pthread_barrier_wait(&start);
      SECOND;
      return mark("end", "second"), unused;
    }
    int main(void) {
      pthread_t threads[2];
      pthread_barrier_init(&start, NULL, 2);
      pthread_create(threads, NULL, first, NULL), pthread_create(threads + 1, NULL, second, NULL);
      pthread_join(threads[0], NULL), pthread_join(threads[1], NULL);
    }"""


def watch_side_by_side(project, first, second):
    return watch_c(project, SIDE_BY_SIDE.replace("FIRST", first).replace("SECOND", second))


def test_a_close_during_another_threads_snapshot_is_not_missed(project):
    churn = """for (int fd = 100; fd < 1000; fd++) {
          fcntl(0, F_DUPFD, fd);
          for (int spins = 0; spins < fd % 40; spins++) getppid();
          if (fd % 100) close(fd);
        }"""
    run = watch_side_by_side(project, churn, 'for (int n = 0; n < 9999 && !finished; n++) mark("ready", "")')
    assert (run.test("first")["handles_left"], run.test("second")["handles_left"]) == (9, 0)


def test_threads_that_grow_side_by_side_each_answer_for_their_own(project):
    run = watch_side_by_side(project, "take(200 * MIB)", "munmap(take(200 * MIB), 200 * MIB)")
    assert run.test("first")["kept_bytes"] / MIB == pytest.approx(200, abs=12)
    assert run.test("second")["kept_bytes"] / MIB < 12


def test_cpu_time_is_told_from_sleep_and_from_waiting_for_a_cpu(project):
    run = watch_c(
        project,
        """
        #include "marks.h"
        #include <sched.h>
        #include <sys/wait.h>
        #include <time.h>
        static void burn(void) { for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;) {} }
        int main(void) {
          cpu_set_t one = {0};
          CPU_SET(sched_getcpu(), &one);
          sched_setaffinity(0, sizeof one, &one);
          TEST("burns") burn();
          TEST("sleeps") usleep(200000);
          TEST("competes") { int child = fork(); burn(); if (!child) _exit(0); wait(NULL); }
        }""",
    )
    assert run.test("burns")["cpu_seconds"] >= 0.19 > run.test("sleeps")["cpu_seconds"]
    assert run.test("competes")["cpu_seconds"] >= 0.38 and run.test("competes")["wait_seconds"] >= 0.15


@pytest.mark.long
def test_pages_that_forks_share_count_once_until_they_are_copied(project):
    source = """
        #include "marks.h"
        #include <sys/wait.h>
        int main(void) {
          char* block = memset(reserve(100 * MIB, KIND), 1, 100 * MIB);
          for (int i = 0; i < 3; i++) if (!fork()) { memset(block, 2, WRITTEN); sleep(3); _exit(0); }
          while (wait(NULL) > 0) {}
        }"""
    peaks = [
        watch_c(project, source.replace("KIND", kind).replace("WRITTEN", written)).report["run"]["peak_bytes"]
        for kind, written in [("MAP_PRIVATE", "1"), ("MAP_SHARED", "100 * MIB"), ("MAP_PRIVATE", "100 * MIB")]
    ]
    assert peaks == pytest.approx([100 * MIB, 100 * MIB, 400 * MIB], abs=12 * MIB)


def test_the_tag_survives_every_way_of_leaving(project):
    run = project.watch(
        "bash",
        "-c",
        """
        leakwatch mark begin 'a/b 100%'
        (setsid env -i sh -c 'exec sleep 3' </dev/null >/dev/null 2>&1 &)
        until pgrep -xf 'sleep 3' >/dev/null; do :; done; sleep 0.3
        leakwatch mark end 'a/b 100%'; leakwatch mark done""",
    )
    assert [(test["name"], test["finished"], test["processes_left"]) for test in run.tests] == [
        ("a/b 100%", True, 1)
    ]
    (left,) = [process for process in run.report["processes"] if process["ending"]["kind"] == "running"]
    assert (left["command"], left["test"]) == ("sleep 3", "a/b 100%")


def test_markers_carry_any_name_and_ignore_what_they_do_not_know(project):
    run = project.watch(
        "python3",
        "-c",
        r"""if True:
        import os
        def mark(text): os.access(b"/dev/null/leakwatch/" + text, 0)
        for name in [b"%C3%A9" * 500, b"bad\xff", b"\x1b[2J"]:
            mark(b"1/begin,colour=red/" + name); mark(b"1/end/" + name)
        mark(b"1/pause/x"); mark(b"2/begin/x"); mark(b"1/end/never begun")""",
    )
    assert [test["name"] for test in run.tests] == ["é" * 500, "bad\\xff", "\x1b[2J"]
    assert run.verdict == "clean"


@pytest.mark.parametrize(
    "ending, words", [("exit 0", "exited with status 0"), ("kill -TERM $$", "SIGTERM from dash")]
)
def test_a_runner_that_ends_in_a_test_has_died(project, ending, words):
    run = project.watch("sh", "-c", f"leakwatch mark begin last; {ending}")
    (death,) = run.findings("death", "fatal")
    assert run.verdict == "died" and death["tests"] == ["last"] and words in death["what"]


def test_it_works_inside_a_pid_namespace(project):
    script = "echo $$; leakwatch mark begin a; exec 7</etc/passwd; leakwatch mark end a"
    done = project.call(
        "unshare", "--pid", "--fork", "--mount-proc", LEAKWATCH, "run", "--", "sh", "-c", script
    )
    assert "clean, 1 test" in done.stderr
    report = project.leakwatch("report", "--format", "json").stdout
    assert f'"pid":{done.stdout.strip()},' in report and '"handles_left":1' in report
