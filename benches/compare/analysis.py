"""Analyses and tables to measure on."""

import copy
import json
import os
import shutil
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
sources: {sources}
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
    """On a file, or on each in a folder. It has a register of its own, and is not yet locked."""

    def __init__(
        self,
        bench: Bench,
        data: Path,
        files: Mapping[str, str],
        grid: Mapping[str, Mapping[str, list[int]]] | None = None,
    ) -> None:
        self.program, self.root = bench.dda, bench.folder()
        self.environment = {**os.environ, "DDA_STATE_DIR": str(bench.folder())}
        self.dda("init")
        tables = sorted(data.iterdir()) if data.is_dir() else [data]
        roots = {table.stem: {"paths": [table.name]} for table in tables}
        names = json.dumps([Path(name).stem for name in files])
        spec = SPEC.format(
            sources=json.dumps([*roots]), variants=names, grid=json.dumps(grid or {})
        )
        (self.root / ".analysis/spec.md").write_text(spec)
        (self.root / ".analysis/config.yaml").write_text(
            f"version: 1\ndata_roots: {json.dumps(roots)}\n"
        )
        for table in tables:
            (self.root / table.name).symlink_to(table)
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

    def result(self, variant: str) -> str:
        return self.dda(f"show {variant} result.csv").stdout

    def with_only(self, bench: Bench, query: str) -> "Analysis":
        """A copy of this locked one, in which the query is the one run, and is called `q`."""
        other, state = copy.copy(self), bench.folder()
        other.root = bench.folder()
        other.environment = {**self.environment, "DDA_STATE_DIR": str(state)}
        shutil.copytree(self.root, other.root, symlinks=True, dirs_exist_ok=True)
        shutil.copytree(self.environment["DDA_STATE_DIR"], state, dirs_exist_ok=True)
        (other.root / "variants/q.sql").write_text(query)
        other.runs = json.loads(other.dda("run q --why timing --json").stdout)["runs"]
        os.sync()
        return other
