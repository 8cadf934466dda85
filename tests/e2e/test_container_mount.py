"""The folder that jobs mount into their containers. The guests' tests use it from inside one."""
from service import Service, blamed


def test_the_mount_has_a_client_a_socket_and_adapters_at_their_paths_in_a_container(project):
    mount = project.base / "mount"
    service = Service(project, f"container_mount: {mount}/").start()
    variables = dict(line.split("=", 1) for line in (mount / "env").read_text().splitlines())
    assert (mount / variables["PYTHONPATH"].removeprefix("/leakwatch/") / "sitecustomize.py").exists()
    assert str(mount) not in str(variables)

    suite = project.write("suite.sh", """
        test -r /dev/null/leakwatch/1/begin/forgets; for _ in {1..30}; do exec {fd}<$0; done
        test -r /dev/null/leakwatch/1/end/forgets || :""")
    # No variable names the socket: the program finds the one beside it.
    inside = """mount -t tmpfs root "$1"; cd "$1"; mkdir leakwatch; mount --bind "$2" leakwatch
                for name in usr bin lib lib64 etc proc dev tmp; do
                    [ ! -e /$name ] || { mkdir $name; mount --rbind /$name $name; }
                done
                cp "$3" "$4"
                env -u LEAKWATCH_SOCKET chroot . /leakwatch/leakwatch run --no-inject -- bash "/$4" """
    (project.base / "root").mkdir()
    done = project.call("unshare", "--mount", "sh", "-ec", inside, "-", project.base / "root", mount, suite,
                        service.word, env=dict(project.env, PATH="/usr/bin:/usr/sbin"))
    assert done.returncode == 0, done.stderr
    assert blamed(service.report()) == {"forgets"}


def test_leftovers_from_another_pid_namespace_still_lists_a_running_process(project):
    service = Service(project).start()
    watched = project.watch("sh", "-c", "sleep 60 >&- 2>&- &")
    run = watched.report["run"]["id"]
    try:
        inside = ["unshare", "--pid", "--fork", "--mount-proc", service.program, "leftovers", run]
        assert "running" in project.call(*inside).stdout
        refused = project.call(*inside, "--remove")
        assert refused.returncode != 0 and "outside the container" in refused.stderr
    finally:
        assert [each["state"] for each in service.ask("leftovers", run, "--remove", "--json")] == ["removed"]
