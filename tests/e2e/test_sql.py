"""DuckDB runs the shipped queries on the tables that real runs wrote."""
import gzip
import json
import re

import pytest

from ci_hosts import NEW_LEAK, OLD_LEAK, PULL_REQUEST, Hosts
from harness import CACHE, ROOT

SQL = ROOT / "deploy" / "sql"
QUERIES = sorted(path.stem for path in (SQL / "queries").iterdir())


def tables_in(name, table, column):
    return {
        table: re.findall(column, columns)
        for table, columns in re.findall(table, (SQL / name).read_text(), re.S)
    }


def duckdb(hosts, sql):
    done = hosts.project.call(
        CACHE / "duckdb/bin/duckdb",
        "-bail",
        "-json",
        "-init",
        SQL / "duckdb.sql",
        "-c",
        sql,
        env=hosts.env(TZ="UTC"),
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.strip().replace("[{]", "[]") or "[]")


def answer(hosts, query, *columns):
    return [
        tuple(row[column] for column in columns)
        for row in duckdb(hosts, (SQL / f"queries/{query}.sql").read_text())
    ]


def rows_of(hosts, table):
    return [
        json.loads(line)
        for path in hosts.folder.glob(f"v1/tables/{table}/day=*/*.json.gz")
        for line in gzip.decompress(path.read_bytes()).splitlines()
    ]


def test_every_column_is_declared_and_documented(project):
    hosts = Hosts(project)
    hosts.report("1.json", f"{OLD_LEAK} runaway:400", "--max-memory", "100M", mode="kernel")
    assert hosts.call("merge", "1.json").returncode == 0
    declared = tables_in("duckdb.sql", r"VIEW (\w+) AS(.*?);", r"(\w+): '")
    assert declared == tables_in("athena.sql", r"TABLE (\w+) \((.*?)\)\n", r"`(\w+)`")
    assert set(declared) == {path.name for path in (hosts.folder / "v1/tables").iterdir()}
    manual = (ROOT / "docs/sql.md").read_text()
    for table, columns in declared.items():
        assert set(columns) == {column for row in rows_of(hosts, table) for column in row}
        section = manual.split(f"### `{table}`")[1].split("\n#")[0]
        assert not [column for column in columns if f"`{column}`" not in section]


@pytest.mark.conda
def test_duckdb_runs_every_query(project):
    hosts = Hosts(project)
    hosts.run("resize:4 spike:4", GITHUB_SHA="aaa")
    assert [len(answer(hosts, query)) for query in QUERIES] == [
        int(query == "runner_sizes") for query in QUERIES
    ]

    hosts.run("resize:4 spike:80", GITHUB_SHA="bbb")
    hosts.run("resize:60 spike:4", GITHUB_SHA="ccc")
    hosts.run(f"resize:60 spike:4 {NEW_LEAK}", **PULL_REQUEST)
    hosts.report("1.json", "old_a+old.log old_b+old.log", GITHUB_JOB="system")
    hosts.report("2.json", "old_c+old.log old_d+old.log", GITHUB_JOB="system")
    hosts.call("merge", "1.json", "2.json")
    # Kills for memory are staged only in guests, so a guard's incident stands in for one.
    hosts.run("runaway:400", "--max-memory", "100M", mode="kernel", GITHUB_REPOSITORY="acme/media")
    (path,) = [path for path in hosts.folder.glob("v1/tables/incidents/*/*") if "empty" not in path.name]
    assert answer(hosts, "oom_kills_by_repository") == []
    path.write_bytes(gzip.compress(json.dumps({**rows_of(hosts, "incidents")[0], "oom_kills": 2}).encode()))

    expected = {
        "oom_kills_by_repository": (
            ["repository", "incidents", "largest_culprit"],
            [("acme/media", 1, "runaway")],
        ),
        "runner_sizes": (
            ["repository", "job_name", "runs", "runner_gib"],
            [("acme/media", "unit", 1, None), ("acme/shop", "system", 1, 2), ("acme/shop", "unit", 4, 2)],
        ),
        "tests_that_grew": (["test", "commit_before", "commit_id"], [("resize", "bbb", "ccc")]),
        "worst_leakers": (
            ["test", "finding_kind", "leaking_runs"],
            [(f"old_{n}", "handles", 1) for n in "abcd"],
        ),
    }
    assert sorted(expected) == QUERIES
    for query, (columns, rows) in expected.items():
        assert sorted(answer(hosts, query, *columns)) == rows
    for table in ("runs", "tests", "findings", "shards", "incidents"):
        assert len(duckdb(hosts, f"FROM {table}")) == len(rows_of(hosts, table))
