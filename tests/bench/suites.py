"""Other people's suites, and the usual leak checkers for them, as commands that run from any folder."""
import json
import os
from pathlib import Path

from rig import HERE
from harness import CACHE, PYTEST

NETWORKX = [*PYTEST, "--pyargs", "networkx.classes"]
NETWORKX_FROM_CONDA = [CACHE / "memray/bin/python", *NETWORKX[1:]]

GO_PACKAGES = ["encoding/json", "text/template", "archive/tar", "compress/flate"]
GO = ["go", "test", "-vet=off", "-short", "-count=1", *GO_PACKAGES]

JEST_SETTINGS = {"rootDir": str(CACHE / "suites/node-commander"), "testMatch": ["**/command.*.test.js"],
                 "transform": {}}
COMMANDER = [HERE.parent / "e2e/node/node_modules/.bin/jest", "-i", "--config", json.dumps(JEST_SETTINGS)]

JARS = ["junit4", "hamcrest", "commons-lang3", "junit-vintage-engine", "opentest4j", "picocli",
        "apiguardian-api", "open-test-reporting-events", "open-test-reporting-schema",
        *(f"junit-platform-{part}" for part in ("commons", "console", "engine", "launcher", "reporting"))]


def commons_codec(rig):
    source = CACHE / "suites/libcommons-codec-java/src"
    classes = rig.project.path / "classes"
    class_path = ":".join([*(f"/usr/share/java/{jar}.jar" for jar in JARS), str(classes),
                           str(source / "main/resources"), str(source / "test/resources")])
    rig.call("javac", "-encoding", "UTF-8", "-cp", class_path, "-d", classes, *source.rglob("*.java"))
    return ["java", "-cp", class_path, "org.junit.platform.console.ConsoleLauncher", "--details=none",
            "--select-package=org.apache.commons.codec.language", "--exclude-classname=.*Performance.*"]


def go_with_goleak(rig):
    """GO with and without a TestMain that calls goleak, both built from Debian's GOPATH."""
    root = Path(rig.call("go", "env", "GOROOT").stdout.strip())
    added = {}
    for package in GO_PACKAGES:
        name = os.path.basename(package)
        added[f"{root}/src/{package}/goleak_test.go"] = str(rig.project.write(f"{name}.go", f"""
            package {name}_test
            import ("testing"; "go.uber.org/goleak")
            func TestMain(m *testing.M) {{ goleak.VerifyTestMain(m) }}"""))
    overlay = rig.project.write("overlay.json", json.dumps({"Replace": added}))
    plain = ["env", "GO111MODULE=off", "GOPATH=/usr/share/gocode", *GO]
    return [*plain[:5], f"-overlay={overlay}", *plain[5:]], plain


def parallel_build(rig):
    units = [f"unit{n}" for n in range(8)]
    source = "#include <iostream>\n#include <map>\nstd::map<int, std::string> names{{1, {}}};"
    for unit in units:
        rig.project.write(f"{unit}.cc", source)
    make = ["make", "-B", "-j", os.cpu_count(), f"VPATH={rig.project.path}", "CXXFLAGS=-O2"]
    return make + [f"{unit}.o" for unit in units]
