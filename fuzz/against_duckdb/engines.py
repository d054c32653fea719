"""Runs queries in dda and in DuckDB. A result is its rows as text, or else an error."""

import json
import os
import re
import subprocess
import threading
from pathlib import Path

import duckdb

from .tables import IN_DUCKDB, KINDS, SIZES, VIEWS

Rows = list[list[str | None]]
CELL = re.compile(r'(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])')
A_RUN = 100
# A query that takes either engine longer counts as refused.
PATIENCE_SECONDS = 20
FUEL = "fuel=60000000000"
SPEC = """---
question: Do the engines agree?
decision: none
audience: self
tier: EXPLORE
sources: [{sources}]
variants: [unused]
prior_exposure: none
---
"""


def read(text: str) -> Rows:
    """Unlike the `csv` module, this tells a null from an empty text."""
    rows: Rows = [[]]
    for cell in CELL.finditer(text):
        rows[-1].append((cell[2] or None) if cell[1] is None else cell[1].replace('""', '"'))
        if cell[3] == "\n":
            rows.append([])
    return rows[1:-1]


class Dda:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder, self.runs = program, folder, 0
        self.environment = {
            "HOME": str(folder / "home"),
            "DDA_CACHE_DIR": os.environ["DDA_CACHE_DIR"],
        }
        self.work = folder / "work"
        self.work.mkdir()
        roots = {name: {"paths": [f"../{name}.parquet"]} for name in SIZES}
        self.call("init")
        (self.work / ".analysis/config.yaml").write_text(
            json.dumps({"version": 1, "data_roots": roots})
        )
        (self.work / ".analysis/spec.md").write_text(SPEC.format(sources=", ".join(SIZES)))
        self.call("lock")

    def call(self, *words: str, may_fail: bool = False) -> str:
        command = [str(self.program), *words, "--json"]
        done = subprocess.run(
            command, cwd=self.work, env=self.environment, capture_output=True, check=False
        )
        if done.returncode > may_fail:
            raise RuntimeError(f"dda {words[0]} failed: {done.stdout.decode()}")
        return done.stdout.decode()

    def results(self, queries: list[str]) -> list[Rows | str]:
        """An error ends a run, so the queries that are left go into another."""
        results: dict[int, Rows | str] = {}
        while rest := [place for place in range(len(queries)) if place not in results][:A_RUN]:
            self.runs += 1
            script = self.work / f"q{self.runs}.sql"
            copies = (f"COPY ({queries[place]}) TO '{place}.csv';" for place in rest)
            script.write_text("\n".join([VIEWS, *copies]), encoding="utf-8")
            said = self.call("run", script.name, "--why", "a test", "--limit", FUEL, may_fail=True)
            run = json.loads(said)["runs"][0]
            done = run["stdout"].count("\n")
            for place in rest[:done]:
                stored = self.work / ".git/dda/store" / run["outputs"][f"{place}.csv"]
                results[place] = read(stored.read_bytes().decode())
            if line := re.match(r"main.sql:(\d+):.*", run["stderr"]):
                results[rest[int(line[1]) - 2]] = line[0]
            elif done < len(rest):
                is_slow = run["stop"]["cause"] == "fuel"
                results[rest[done]] = (
                    "too slow" if is_slow else f"the engine stopped: {run['stop']}"
                )
        return [results[place] for place in range(len(queries))]


class DuckDb:
    def __init__(self, folder: Path) -> None:
        """Also writes the tables as Parquet for dda, in whose CSV files NaN stands for null."""
        self.folder = folder
        self.connect()
        for name in SIZES:
            self.database.execute(f"COPY {name} TO ?", [str(folder / f"{name}.parquet")])

    def connect(self) -> None:
        self.database = duckdb.connect()
        self.database.execute("SET threads = 1; SET TimeZone = 'UTC'; SET memory_limit = '2GB'")
        columns = {name: IN_DUCKDB.get(kind, kind) for name, kind in KINDS.items()}
        for name in SIZES:
            load = f"CREATE TABLE {name} AS FROM read_csv(?, header = true, columns = {columns})"
            self.database.execute(load, [str(self.folder / f"{name}.csv")])
        self.database.execute(VIEWS)

    def result(self, query: str, is_optimized: bool = True) -> Rows | str:
        timer = threading.Timer(PATIENCE_SECONDS, self.database.interrupt)
        timer.start()
        try:
            self.database.execute(f"PRAGMA {'enable' if is_optimized else 'disable'}_optimizer")
            rows = self.database.execute(f"SELECT COLUMNS(*)::VARCHAR FROM ({query})").fetchall()
        except duckdb.Error as error:
            if isinstance(error, duckdb.InternalException | duckdb.FatalException):
                self.connect()
            return str(error).split("\n")[0]
        finally:
            timer.cancel()
        return [list(row) for row in rows]
