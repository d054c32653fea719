"""Rust variants, against the same source built natively and against hashing alone."""

import hashlib
import json
import statistics
import sys
import time
from functools import partial
from pathlib import Path

from .analysis import BENCHES, Analysis, Bench, variant
from .measure import Cost, best_of, show

JOBS = ("group_by", "regression", "bootstrap", "quantiles")


def copy_of_the_table(analysis: Analysis, folder: Path) -> int:
    """Lays it out as a guest sees it, and returns its bytes."""
    journal = (analysis.root / ".analysis/journal.jsonl").read_text().splitlines()
    snapshot = next(event for event in map(json.loads, journal) if event["kind"] == "lock")[
        "snapshot"
    ]
    manifest = json.loads((analysis.root / ".analysis/objects" / snapshot).read_text())
    table, columns = manifest["sources"]["t"]["table"], []
    for column, chunks in zip(table["schema"]["columns"], table["chunks"], strict=True):
        with (folder / column["name"]).open("wb") as file:
            file.writelines((analysis.store / chunk["digest"]).read_bytes() for chunk in chunks)
        columns.append(column | {"file": column["name"], "sizes": [one["size"] for one in chunks]})
    layout = {"rows": table["schema"]["rows"], "groups": table["groups"], "columns": columns}
    (folder / "table.json").write_text(json.dumps(layout, separators=(",", ":")))
    return sum(sum(column["sizes"]) for column in columns)


def native_build(bench: Bench) -> Path:
    """With the flags that dda gives rustc, but for the target."""
    folder = bench.folder()
    flags = ["--edition=2024", "-Copt-level=3", "-Ccodegen-units=1", "-Coverflow-checks=on"]
    sdk = BENCHES.parent / "guest-sdk/rust/src/lib.rs"
    bench.measure("rustc", *flags, "--crate-type=rlib", "--crate-name=dda_guest", sdk, cwd=folder)
    jobs = BENCHES / "variants/jobs.rs"
    bench.measure("rustc", *flags, "--extern=dda_guest=libdda_guest.rlib", jobs, cwd=folder)
    return folder / "jobs"


def recorded(bench: Bench, job: str) -> Analysis:
    source = variant("jobs.rs").replace('"JOB"', json.dumps(job))
    return Analysis(bench, bench.table() / "t.csv", {f"{job}.rs": source}).recorded()


def against_native(bench: Bench) -> None:
    program, folder, ratios = native_build(bench), bench.folder(), []
    for job in JOBS:
        analysis = recorded(bench, job)
        copy_of_the_table(analysis, folder)
        ours, native = best_of(5, analysis.verify, partial(bench.measure, program, job, folder))
        if native.stdout != analysis.runs[0]["stdout"]:
            sys.exit(f"{job} gives {analysis.runs[0]['stdout']}, and natively {native.stdout}")
        show(f"{job}, dda verify", ours)
        show(f"{job}, native", native, ours)
        ratios.append(ours.seconds / native.seconds)
    print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}x")


def scan(bench: Bench) -> None:
    analysis = recorded(bench, "scan")
    size = copy_of_the_table(analysis, bench.folder())

    def hashed() -> Cost:
        """By OpenSSL, on bytes that are in the processor's cache."""
        block, digest, began = bytes(size // 1000), hashlib.sha256(), time.perf_counter()
        for _ in range(1000):
            digest.update(block)
        seconds = time.perf_counter() - began
        return Cost(seconds, seconds, 0, "")

    ours, bare = best_of(10, analysis.verify, hashed)
    show(f"dda verify of a scan of {size / 1e6:.0f} MB", ours)
    show("SHA-256 on one core", bare, ours)
