"""A real full disk: a small tmpfs, in a mount namespace that only the command has."""

import shutil
from functools import partial

from ..bench import Probe
from ..lab import Lab
from .steps import STEPS, Step, require_unharmed

PAGE = 4096
# Every step needs fewer pages than this.
MOST_PAGES = 100

# The account moves onto the disk, which is then filled but for $1 bytes, and moves back afterwards.
SCRIPT = """
free=$1; shift; cd ..
mkdir disk && mount -t tmpfs -o size=4m none disk && cp -a work home disk &&
    mount --bind disk/work work && mount --bind disk/home home || exit 99
fallocate -l $(($(df --output=avail -B1 disk | tail -1) - free)) disk/filler || exit 99
(cd work && "$@"); code=$?
mkdir after && cp -a work home after && exit $code
"""


def with_little_room(lab: Lab, step: Step, pages: int) -> bool:
    """Returns whether the room was enough."""
    namespace = ("unshare", "--user", "--map-root-user", "--mount")
    cramped = lab.under(*namespace, "sh", "-c", SCRIPT, "sh", str(pages * PAGE))
    said = cramped.dda(f"{step.command} --json").exits(0, 2)
    for folder in (lab.work, lab.home):
        shutil.rmtree(folder)
        (lab.root / "after" / folder.name).rename(folder)
    if said.code:
        said.says("free some disk space")
    require_unharmed(lab, step, said)
    return not said.code


def fill(step: Step, pages: int, lab: Lab) -> None:
    was_enough = with_little_room(lab, step, pages)
    if pages in (0, MOST_PAGES) and was_enough != bool(pages):
        raise AssertionError(f"{pages} pages were enough: {was_enough}")


PROBES = [
    Probe(f"fill the disk in `dda {step.command}`", "unharmed", step.stage, partial(fill, step, n))
    for step in STEPS
    for n in (*range(0, 48, 2), MOST_PAGES)
]
