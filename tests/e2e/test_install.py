"""What `cmake --install` leaves, and the files for a cluster."""
import re

import yaml
from kubernetes.client import models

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


def manifest():
    text = (ROOT / "deploy/container/daemonset.yaml").read_text()
    return {document["kind"]: document for document in yaml.safe_load_all(text)}


def as_kubernetes_type(kind, value):
    """Kubernetes generates these classes from its schema. An unknown, mistyped or missing field raises."""
    if inner := re.fullmatch(r"list\[(.*)\]", kind):
        assert isinstance(value, list), value
        return [as_kubernetes_type(inner[1], item) for item in value]
    if inner := re.fullmatch(r"dict\(str, (.*)\)", kind):
        return {key: as_kubernetes_type(inner[1], item) for key, item in value.items()}
    if not kind.startswith("V1"):
        assert kind in ("object", type(value).__name__), f"{value!r} is no {kind}"
        return value
    model = getattr(models, kind)
    names = {key: name for name, key in model.attribute_map.items()}
    fields = {names[key]: item for key, item in value.items()}
    return model(**{name: as_kubernetes_type(model.openapi_types[name], fields[name]) for name in fields})


def test_the_manifest_fits_the_schema_of_kubernetes():
    objects = {kind: as_kubernetes_type(f"V1{kind}", document) for kind, document in manifest().items()}
    (quota_scope,) = objects["ResourceQuota"].spec.scope_selector.match_expressions
    assert quota_scope.values == [objects["DaemonSet"].spec.template.spec.priority_class_name]


def test_the_agent_takes_the_name_of_its_node(project):
    (agent,) = manifest()["DaemonSet"]["spec"]["template"]["spec"]["containers"]
    (variable,) = agent["env"]
    assert variable["valueFrom"] == {"fieldRef": {"fieldPath": "spec.nodeName"}}
    project.env[variable["name"]] = "node-7"
    assert project.watch("true").report["run"]["host"] == "node-7"


def test_the_daemonset_holds_valid_settings_and_this_version(project):
    documents = manifest()
    settings = project.write("host.yaml", documents["ConfigMap"]["data"]["leakwatch.yaml"])
    assert project.leakwatch("agent", "--check", "--config", settings).returncode == 0
    (agent,) = documents["DaemonSet"]["spec"]["template"]["spec"]["containers"]
    assert agent["image"].endswith(":" + project.leakwatch("--version").stdout.split()[-1])
