"""Times `dda lock` of a CSV file against DuckDB's load of it, and again with ten times the rows.

usage: ingest.py DDA [CSV]

Without a file it makes a synthetic one of 10 million rows.
"""

import os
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
    megabytes: float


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
        return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6)


def in_duckdb(statement: str, csv: Path) -> float:
    """In a process of its own, as a child's peak memory starts from its parent's."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        connection = duckdb.connect()
        began = time.perf_counter()
        connection.execute(statement, [str(csv)])
        os.write(writer, str(time.perf_counter() - began).encode())
        os._exit(0)
    os.close(writer)
    os.wait()
    with os.fdopen(reader) as answer:
        return float(answer.read())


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
        print(f"DuckDB {duckdb.__version__} load: {theirs:.2f} s")
        ratio = ours.seconds / theirs
        print(f"dda lock: {ours.seconds:.2f} s ({ratio:.2f}x), {ours.megabytes:.0f} MB at most")

        larger = Path(scratch, "larger.csv")
        repeat_rows(csv, larger, 10)
        tenfold = lock(dda, larger)
        growth = tenfold.seconds / ours.seconds
        print(f"ten times the rows: {growth:.1f}x the time, {tenfold.megabytes:.0f} MB at most")


if __name__ == "__main__":
    main()
