"""A real full disk: a small tmpfs, in a mount namespace that only the command has."""

import shutil
from functools import partial

from ..bench import Bench, Probe
from ..lab import Lab
from .steps import STEPS, Step, require_unharmed

PAGE = 4096
# Each step is tried with every number of free pages up to this, which is enough for any.
PLENTY = 32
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


def fill(step: Step, pages: int, lab: Lab) -> None:
    cramped = lab.under(*NAMESPACE, "sh", "-c", SCRIPT, "sh", str(pages * PAGE))
    said = cramped.dda(f"{step.command} --json").exits(*{0: [2], PLENTY: [0]}.get(pages, [0, 2]))
    for folder in (lab.work, lab.home):
        shutil.rmtree(folder)
        (lab.root / "after" / folder.name).rename(folder)
    if said.code:
        said.says("free some disk space")
    require_unharmed(lab, step, said)


def probes(bench: Bench) -> list[Probe]:
    refusal = bench.lab(None).call([*NAMESPACE, "mount", "-t", "tmpfs", "none", "."])
    if refusal.code:
        print(f"skipped: a full disk needs a mount namespace ({refusal.stderr.strip()})")
        return []
    return [
        Probe(f"fill the disk in `dda {one.command}`", "unharmed", one.stage, partial(fill, one, n))
        for one in STEPS
        for n in range(PLENTY + 1)
    ]
