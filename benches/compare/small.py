"""Jobs on a small table, where starting is most of the cost."""

import os
import shutil
import sys
import time
from functools import partial

from .analysis import BENCHES, Analysis, Bench, variant
from .measure import Cost, best_of, show

ROWS = 1000
GRID = {"cell": {"from": list(range(50)), "cap": list(range(40))}}
CELLS = 2000


def process_starts() -> Cost:
    began = time.perf_counter()
    for _ in range(CELLS):
        os.waitpid(os.posix_spawn("/bin/true", ["true"], {}), 0)
    seconds = time.perf_counter() - began
    return Cost(seconds, seconds, 0, "")


def grid(bench: Bench) -> None:
    for name in ("cell.rs", "cell.sql"):
        analysis = Analysis(bench, bench.table(ROWS) / "t.csv", {name: variant(name)}, GRID)
        ours, starts = best_of(3, analysis.recorded().verify, process_starts)
        show(f"dda verify of {CELLS:,} cells of {name}", ours)
        show(f"{CELLS:,} starts of /bin/true", starts, ours)


def pandas_grid(bench: Bench) -> None:
    """The cost of one more cell, in the time of a core, since cells run side by side."""
    csv, count = bench.table(ROWS) / "t.csv", 200
    one, all_of_them = (
        Analysis(bench, csv, {"cell.py": variant("cell.py")}, {"cell": {"cap": list(range(cells))}})
        for cells in (1, count + 1)
    )
    native = partial(bench.peer, "cells", csv, BENCHES / "variants/cell.py", str(count))
    few, many, theirs = best_of(3, one.recorded().verify, all_of_them.recorded().verify, native)
    core, clock = many.cpu_seconds - few.cpu_seconds, many.seconds - few.seconds
    core, clock = 1000 * core / count, 1000 * clock / count
    print(f"a cell of pandas: {core:.1f} ms of a core, {clock:.1f} by the clock")
    print(f"its function in a warm native process: {1000 * theirs.seconds / count:.1f} ms")


def pandas_variant(bench: Bench) -> None:
    csv, source = bench.table(ROWS) / "t.csv", variant("means.py")
    analysis = Analysis(bench, csv, {"means.py": source}).recorded()
    folder = bench.folder()
    shutil.copy(csv, folder)
    (folder / "means.py").write_text(source.replace("/data/t/", "").replace("/out/", ""))
    dvc = [sys.executable, "-m", "dvc"]
    os.environ["DVC_NO_ANALYTICS"] = "1"
    bench.measure("git", "init", cwd=folder)
    stage = ["stage", "add", "-n", "means", "-d", "t.csv", "-d", "means.py", "-o", "means.csv"]
    for step in (["init"], ["config", "core.check_update", "false"]):
        bench.measure(*dvc, *step, cwd=folder)
    bench.measure(*dvc, *stage, sys.executable, "means.py", cwd=folder)
    ours, native, repro = best_of(
        5,
        analysis.verify,
        lambda: bench.measure(sys.executable, "means.py", cwd=folder),
        lambda: bench.measure(*dvc, "repro", "--force", cwd=folder),
    )
    show("dda verify of a pandas variant", ours)
    show("native Python", native, ours)
    show("dvc repro --force", repro, ours)
