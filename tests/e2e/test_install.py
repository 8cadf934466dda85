"""What `cmake --install` leaves, and the files for a cluster."""
import yaml

from harness import LEAKWATCH, ROOT

COMPLETE = """
    source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
    _leakwatch "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
"""


def test_an_installed_tree_is_whole(project):
    prefix = project.base / "prefix"
    share, program = prefix / "share", prefix / "bin/leakwatch"
    assert project.call("cmake", "--build", LEAKWATCH.parent, "--target", "manual").returncode == 0
    assert project.call("cmake", "--install", LEAKWATCH.parent, "--prefix", prefix).returncode == 0
    checked = project.call(program, "agent", "--check", "--config", share / "leakwatch/leakwatch.yaml")
    assert checked.returncode == 0, checked.stderr
    assert f"ExecStart={program} agent\n" in (prefix / "lib/systemd/system/leakwatch.service").read_text()

    manual = (share / "man/man1/leakwatch.1").read_text().splitlines()
    assert {".SS doctor", r"\-\-max\-memory SIZE", r"\-\-fail\-on leak|suspect|note"} <= set(manual)

    script = share / "bash-completion/completions/leakwatch"
    for typed, offered in [("doc", "doctor"), ("run --max-m", "--max-memory"), ("run --fail-on l", "leak")]:
        assert project.call("bash", "-c", COMPLETE, script, program, *typed.split()).stdout == offered + "\n"


def test_the_daemonset_holds_valid_settings_and_this_version(project):
    manifest = (ROOT / "deploy/container/daemonset.yaml").read_text()
    documents = {document["kind"]: document for document in yaml.safe_load_all(manifest)}
    settings = project.write("host.yaml", documents["ConfigMap"]["data"]["leakwatch.yaml"])
    assert project.leakwatch("agent", "--check", "--config", settings).returncode == 0
    (agent,) = documents["DaemonSet"]["spec"]["template"]["spec"]["containers"]
    assert agent["image"].endswith(":" + project.leakwatch("--version").stdout.split()[-1])
