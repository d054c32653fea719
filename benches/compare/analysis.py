"""Analyses and tables to measure on."""

import json
import os
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .measure import Cost, measure

ROWS = 10_000_000
BENCHES = Path(__file__).resolve().parents[1]
SPEC = """---
question: How fast is it?
decision: none
audience: self
tier: EXPLORE
sources: [t]
variants: {variants}
prior_exposure: none
grid: {grid}
---
"""


def variant(name: str) -> str:
    return (BENCHES / "variants" / name).read_text()


@dataclass
class Bench:
    dda: Path
    scratch: Path
    own_table: Path | None
    own_queries: Path | None

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def measure(self, *command: str | Path, cwd: Path | None = None) -> Cost:
        return measure(command, cwd or self.scratch, os.environ)

    def peer(self, *arguments: str | Path) -> Cost:
        """With the time of the work alone: Python's start and the imports are left out."""
        cost = self.measure(sys.executable, "-P", BENCHES / "compare/peers.py", *arguments)
        return cost._replace(seconds=sum(json.loads(cost.stdout)["seconds"]))

    def table(self, rows: int = ROWS) -> Path:
        """A folder with t.csv and t.parquet."""
        if self.own_table and rows == ROWS:
            return self.own_table.resolve()
        folder = self.scratch / f"table-{rows}"
        if not folder.exists():
            folder.mkdir()
            self.peer("table", folder, str(rows))
        return folder


class Analysis:
    """Planned, with a register of its own, and not yet locked."""

    def __init__(
        self,
        bench: Bench,
        csv: Path,
        files: Mapping[str, str],
        grid: Mapping[str, Mapping[str, list[int]]] | None = None,
    ) -> None:
        self.program, self.root = bench.dda, bench.folder()
        self.environment = {**os.environ, "DDA_STATE_DIR": str(bench.folder())}
        self.dda("init")
        names = json.dumps([Path(name).stem for name in files])
        spec = SPEC.format(variants=names, grid=json.dumps(grid or {}))
        (self.root / ".analysis/spec.md").write_text(spec)
        config = "version: 1\ndata_roots: {t: {paths: [t.csv]}}\n"
        (self.root / ".analysis/config.yaml").write_text(config)
        (self.root / "t.csv").symlink_to(csv)
        for name, source in files.items():
            (self.root / "variants" / name).write_text(source)
        self.store = self.root / ".git/dda/store"

    def dda(self, words: str, stdin: str = "", code: int = 0) -> Cost:
        return measure([self.program, *words.split()], self.root, self.environment, stdin, code)

    def recorded(self) -> "Analysis":
        self.dda("lock")
        self.runs = json.loads(self.dda("run --all --json").stdout)["runs"]
        return self

    def verify(self) -> Cost:
        return self.dda("verify")
