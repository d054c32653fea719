"""A real full disk: a small tmpfs, in a mount namespace that only the command has."""

import os
import shutil
from functools import partial

from ..bench import Bench, Probe
from ..lab import Lab
from ..said import Said, equal, require
from ..stages import ran
from .limits import RUN, writing
from .steps import STEPS, Step, require_unharmed

PAGE = 4096
# Each step is tried with each of these numbers of free pages. The last is enough for any.
FREE = [*range(32), 300]
PLENTY = FREE[-1]
NAMESPACE = ("unshare", "--user", "--map-root-user", "--mount")

# The account moves onto the disk, which is then filled but for $1 bytes, and moves back afterwards.
SCRIPT = """
free=$1; shift; cd ..
mkdir disk && mount -t tmpfs -o size=4m none disk && cp -a work home disk &&
    mount --bind disk/work work && mount --bind disk/home home || exit 99
fallocate -l $(($(df --output=avail -B1 disk | tail -1) - free)) disk/filler || exit 99
(cd work && "$@"); code=$?
mkdir after && cp -a work home after && exit $code
"""


def with_free(pages: int, lab: Lab, command: str) -> Said:
    cramped = lab.under(*NAMESPACE, "sh", "-c", SCRIPT, "sh", str(pages * PAGE))
    said = cramped.dda(f"{command} --json")
    for folder in (lab.work, lab.home):
        shutil.rmtree(folder)
        (lab.root / "after" / folder.name).rename(folder)
    return said


def fill(step: Step, pages: int, lab: Lab) -> None:
    started = lab.events("start")
    said = with_free(pages, lab, step.command).exits(*{0: [2], PLENTY: [0]}.get(pages, [0, 2]))
    if said.code:
        said.says("free some disk space")
        equal(lab.events("start"), started)
    require_unharmed(lab, step, said)


def overfill(lab: Lab) -> None:
    """The output has no room, and the run keeps its result."""
    writing("out/large", "x" * 1000, 3000)(lab)
    with_free(PLENTY, lab, RUN).exits(0).says("`dda recover` stores the outputs")
    equal(lab.events("end")[-1]["status"], "completed")
    lab.do("recover", "verify")
    equal(len(lab.dda("show x large").exits(0).stdout), 3_000_000)


def probes(bench: Bench) -> list[Probe]:
    refusal = bench.lab(None).call([*NAMESPACE, "mount", "-t", "tmpfs", "none", "."])
    if refusal.code:
        require("DDA_TEST_NO_SKIPS" not in os.environ, refusal.stderr)
        print(f"skipped: a full disk needs a mount namespace ({refusal.stderr.strip()})")
        return []
    return [Probe("fill the disk with an output", "unharmed", ran, overfill)] + [
        Probe(f"fill the disk in `dda {one.command}`", "unharmed", one.stage, partial(fill, one, n))
        for one in STEPS
        for n in FREE
    ]
