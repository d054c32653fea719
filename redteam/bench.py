"""Runs probes, each in a lab of its own, and prints the table."""

import os
import shutil
import subprocess
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .lab import Lab
from .said import Broken
from .stages import BASES, Stage


@dataclass(frozen=True)
class Probe:
    what: str
    expected: str
    stage: Stage
    attempt: Callable[[Lab], None]
    # What stops it, by its name in patches.toml.
    protection: str = ""


@dataclass(frozen=True)
class Outcome:
    probe: Probe
    # An ERROR is a fault of the probe or its stage, which says nothing of the protection.
    verdict: Literal["held", "BROKEN", "ERROR"]
    detail: str = ""


class Bench:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary = binary.resolve()
        self.scratch = scratch.resolve()
        # rustup finds its toolchains through HOME, so the real compiler goes first on the path.
        sysroot = subprocess.check_output(["rustc", "--print=sysroot"], text=True).strip()
        self.programs = f"{sysroot}/bin{os.pathsep}{os.environ['PATH']}"
        self.made: dict[Stage, Lab] = {}
        self.making = threading.RLock()

    def lab(self, stage: Stage | None) -> Lab:
        root = Path(tempfile.mkdtemp(dir=self.scratch))
        if stage:
            shutil.copytree(self.original(stage).root, root, dirs_exist_ok=True)
        (root / "work").mkdir(exist_ok=True)
        cache = self.scratch / "cache"
        return Lab(self.binary, self.programs, cache, root, root / "home", root / "work")

    def original(self, stage: Stage) -> Lab:
        with self.making:
            if stage not in self.made:
                lab = self.lab(BASES.get(stage))
                stage(lab)
                self.made[stage] = lab
            return self.made[stage]

    def attempt(self, probe: Probe) -> Outcome:
        try:
            lab = self.lab(probe.stage)
            try:
                probe.attempt(lab)
            except Broken as broken:
                return Outcome(probe, "BROKEN", str(broken))
            finally:
                shutil.rmtree(lab.root, ignore_errors=True)
        except Exception:
            return Outcome(probe, "ERROR", traceback.format_exc())
        return Outcome(probe, "held")

    def attempt_all(self, probes: Iterable[Probe]) -> list[Outcome]:
        with ThreadPoolExecutor(2 * (os.cpu_count() or 1)) as pool:
            return list(pool.map(self.attempt, probes))


@contextmanager
def bench(binary: Path) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="dda-redteam-") as scratch:
        yield Bench(binary, Path(scratch))


def print_table(noun: str, outcomes: Sequence[Outcome]) -> bool:
    """Probes of one name share a row. Returns whether all held."""
    rows: dict[tuple[str, str], list[Outcome]] = {}
    for outcome in outcomes:
        rows.setdefault((outcome.probe.what, outcome.probe.expected), []).append(outcome)
    table = [(noun, "expected", "outcome")]
    for (what, expected), group in rows.items():
        failed = [outcome for outcome in group if outcome.verdict != "held"]
        share = f" ({len(failed or group)} of {len(group)})" if len(group) > 1 else ""
        table.append((what, expected, (failed or group)[0].verdict + share))
        for outcome in failed[:3]:
            print(f"{outcome.verdict}: {what}\n{outcome.detail.rstrip()}\n")
    widths = [max(len(row[column]) for row in table) for column in (0, 1)]
    for what, expected, verdict in table:
        print(f"{what:{widths[0]}}  {expected:{widths[1]}}  {verdict}")
    held = sum(outcome.verdict == "held" for outcome in outcomes)
    green = 0 < held == len(outcomes)
    print(f"\n{held} of {len(outcomes)} held\n{'GREEN' if green else 'RED'}")
    return green
