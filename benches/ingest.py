"""Times `dda lock` of a CSV file against DuckDB's load of it, and again with ten times the rows.

usage: ingest.py DDA [CSV]

Without a file it makes a synthetic one of 10 million rows.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import duckdb

ROUNDS = 3
SPEC = """---
question: How fast is a lock?
decision: none
audience: self
tier: EXPLORE
sources: [t]
variants: [none]
prior_exposure: none
---
"""
SYNTHETIC = """
select hash(i, 1) % 50 as region, hash(i, 2) % 2 as arm, hash(i, 3) % 1000000 as user_id,
       hash(i, 4) % 20000 / 100 as revenue, hash(i, 5) % 60000 / 10000 - 3 as x
from range(10000000) as rows(i)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} CPU s, peak {self.megabytes:.0f} MB"

    def against(self, other: "Cost") -> str:
        wall, cpu = self.seconds / other.seconds, self.cpu_seconds / other.cpu_seconds
        return f"{wall:.2f}x the time, {cpu:.2f}x the CPU time"


def cost(seconds: float, usage: resource.struct_rusage) -> Cost:
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def lock(dda: str, csv: Path) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch, "work")
        env = {"DDA_STATE_DIR": f"{scratch}/state", "HOME": scratch}
        subprocess.run([dda, "init", work], env=env, check=True, stdout=subprocess.DEVNULL)
        (work / ".analysis/spec.md").write_text(SPEC)
        (work / "t.csv").symlink_to(csv)
        config = "version: 1\ndata_roots:\n  t: {paths: [t.csv]}\n"
        (work / ".analysis/config.yaml").write_text(config)
        os.sync()
        began = time.perf_counter()
        process = subprocess.Popen([dda, "lock", work], env=env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit("dda lock failed")
        return cost(time.perf_counter() - began, usage)


def in_duckdb(statement: str, csv: Path) -> Cost:
    """In a process of its own, as a child's peak memory starts from its parent's."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        connection = duckdb.connect()
        began = time.perf_counter()
        connection.execute(statement, [str(csv)])
        os.write(writer, str(time.perf_counter() - began).encode())
        os._exit(0)
    os.close(writer)
    _, _, usage = os.wait4(-1, 0)
    with os.fdopen(reader) as answer:
        return cost(float(answer.read()), usage)


def repeat_rows(csv: Path, into: Path, times: int) -> None:
    with csv.open("rb") as source, into.open("wb") as copy:
        header = source.readline()
        copy.write(header)
        for _ in range(times):
            source.seek(len(header))
            shutil.copyfileobj(source, copy)


def main() -> None:
    dda = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch:
        csv = Path(sys.argv[2]).resolve() if len(sys.argv) > 2 else Path(scratch, "t.csv")
        if len(sys.argv) <= 2:
            in_duckdb(f"copy ({SYNTHETIC}) to ?", csv)
        load = "create table t as select * from read_csv(?)"
        rounds = [(in_duckdb(load, csv), lock(dda, csv)) for _ in range(ROUNDS)]
        theirs, ours = min(theirs for theirs, _ in rounds), min(ours for _, ours in rounds)
        print(f"{csv.stat().st_size / 1e6:.0f} MB, best of {ROUNDS}")
        print(f"DuckDB {duckdb.__version__} load: {theirs}")
        print(f"dda lock: {ours}; {ours.against(theirs)}")

        larger = Path(scratch, "larger.csv")
        repeat_rows(csv, larger, 10)
        tenfold = lock(dda, larger)
        print(f"ten times the rows: {tenfold}; {tenfold.against(ours)}")


if __name__ == "__main__":
    main()
