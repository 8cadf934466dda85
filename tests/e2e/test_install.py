"""What `cmake --install` leaves."""
import yaml

from harness import LEAKWATCH, ROOT


def complete(project, script, *words):
    call = f'COMP_WORDS=(leakwatch "$@"); COMP_CWORD=$#; _leakwatch leakwatch "${{@: -1}}" "{words[-2:-1] and words[-2]}"'
    return project.call("bash", "-c", f'source {script}; {call}; echo "${{COMPREPLY[@]}}"', "-", *words).stdout.split()


def test_an_installed_tree_is_whole(project):
    prefix = project.base / "prefix"
    for step in (["--build", LEAKWATCH.parent, "--target", "manual"], ["--install", LEAKWATCH.parent, "--prefix", prefix]):
        assert project.call("cmake", *step).returncode == 0
    program = prefix / "bin/leakwatch"
    assert project.call(program, "agent", "--check", "--config", prefix / "share/leakwatch/leakwatch.yaml").returncode == 0
    assert f"ExecStart={program} agent\n" in (prefix / "lib/systemd/system/leakwatch.service").read_text()

    manual = (prefix / "share/man/man1/leakwatch.1").read_text()
    assert ".SS doctor" in manual and r"\-\-max\-memory SIZE" in manual

    script = prefix / "share/bash-completion/completions/leakwatch"
    assert complete(project, script, "doc") == ["doctor"]
    assert complete(project, script, "run", "--max-m") == ["--max-memory"]
    assert complete(project, script, "run", "--fail-on", "s") == ["suspect"]


def test_the_daemonset_holds_valid_settings(project):
    documents = {item["kind"]: item for item in yaml.safe_load_all((ROOT / "deploy/container/daemonset.yaml").read_text())}
    settings = project.write("host.yaml", documents["ConfigMap"]["data"]["leakwatch.yaml"])
    assert project.leakwatch("agent", "--check", "--config", settings).returncode == 0
    (agent,) = documents["DaemonSet"]["spec"]["template"]["spec"]["containers"]
    assert agent["image"].endswith(":" + project.leakwatch("--version").stdout.split()[-1])
