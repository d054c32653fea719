"""SIGKILL on entering a chosen system call, through strace's fault injection."""

import random
import re
from collections import Counter
from functools import partial

from ..bench import Bench, Probe
from ..lab import Lab
from ..said import Broken
from .steps import STEPS, Step, require_unharmed

POINTS = 500
SEED = 1
# Between two of these the disk stays as it is. A `?` allows for one that the platform lacks.
CALLS = "openat,?openat2,write,fsync,fdatasync,flock,?/^(rename|unlink|link|mkdir|fchmod)"

Point = tuple[str, int]


def points_of(lab: Lab, step: Step) -> list[Point]:
    """Each call that changes a file in the command's main thread, by its name and its count."""
    log = lab.root / "calls"
    lab.under("strace", "-qq", "-o", str(log), "-e", f"trace={CALLS}").do(f"{step.command} --json")
    counts, points = Counter[str](), []
    for call, rest in re.findall(r"^(\w+)\((.*)", log.read_text(), re.MULTILINE):
        counts[call] += 1
        # git's folders are named by digests, so how many get made varies from run to run.
        if not call.startswith("mkdir") and (not call.startswith("open") or "O_CREAT" in rest):
            points.append((call, counts[call]))
    return points


def kill(step: Step, point: Point, lab: Lab) -> None:
    call, count = point
    injection = f"inject={call}:signal=KILL:when={count}"
    killer = lab.under("strace", "-qq", "-o", "../calls", "-e", f"trace={call}", "-e", injection)
    try:
        require_unharmed(lab, step, killer.dda(f"{step.command} --json").exits(-9))
    except Broken as broken:
        last = (lab.root / "calls").read_text().splitlines()[-2:]
        raise Broken(f"at {call} number {count}: {last}\n{broken}") from None


def probes(bench: Bench) -> list[Probe]:
    points = []
    for step in STEPS:
        # So that its module is compiled, as it will be for the probes.
        bench.lab(step.stage).do(step.command)
        points += [(step, point) for point in points_of(bench.lab(step.stage), step)]
    chosen = [points[at] for at in sorted(random.Random(SEED).sample(range(len(points)), POINTS))]
    return [
        Probe(f"kill `dda {step.command}`", "unharmed", step.stage, partial(kill, step, point))
        for step, point in chosen
    ]
