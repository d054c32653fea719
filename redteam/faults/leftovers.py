"""A kill or Ctrl-C, while a command has data in a temporary folder."""

import shutil
import time
from functools import partial

from ..bench import Bench, Probe
from ..lab import DATA, Lab
from ..said import require
from ..stages import after, reported
from .kills import Point, killed, points_of

POINTS = 6
# The shell that clears up outlives dda by a moment.
PATIENCE = 60
COMMANDS = [
    "verify ../out.zip",
    "verify --deep",
    f"verify --data orders={DATA}",
    "rehearse a",
    "meta orders",
    "export again.zip",
]


@after(reported)
def exported(lab: Lab) -> None:
    lab.do("export ../out.zip")


@after(reported)
def without_columns(lab: Lab) -> None:
    """`recover` has to derive them from the stored files."""
    rows = lab.read(DATA).encode()
    for chunk in (lab.work / ".git/dda/store").iterdir():
        if chunk.read_bytes() != rows:
            chunk.unlink()
    shutil.rmtree(lab.work / "data")


def interrupt(command: str, signal: str, point: Point, lab: Lab) -> None:
    def hidden() -> set[str]:
        return {found.name for folder in (lab.root, lab.work) for found in folder.glob(".*")}

    before, deadline = hidden(), time.monotonic() + PATIENCE
    with killed(lab, command, point, signal):
        while left := hidden() - before:
            require(time.monotonic() < deadline, f"left {left}")
            time.sleep(0.01)


def probes(bench: Bench) -> list[Probe]:
    every = []
    for command, stage in [*((one, exported) for one in COMMANDS), ("recover", without_columns)]:
        # So that its module is compiled, as it will be for the probes.
        bench.lab(stage).dda(command)
        points = points_of(bench.lab(stage), command)
        for number, point in enumerate(points[:: max(1, len(points) // POINTS)]):
            attempt = partial(interrupt, command, ("KILL", "INT")[number % 2], point)
            every.append(Probe(f"interrupt `dda {command}`", "nothing left", stage, attempt))
    return every
