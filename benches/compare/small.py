"""Jobs on a small table, where starting is most of the cost."""

import os
import shutil
import sys
import time

from .analysis import Analysis, Bench, variant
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
