"""SIGKILL on entering a chosen system call, through strace's fault injection."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from signal import Signals

from ..bench import Bench, Probe
from ..lab import Lab
from ..said import Broken, Said
from ..stages import Stage
from .steps import STEPS, Step, require_unharmed

POINTS = 500
SEED = 1
# Between two of these the disk stays as it is. A `?` allows for one that the platform lacks.
CALLS = "openat,?openat2,write,fsync,fdatasync,flock,?/^(rename|unlink|link|mkdir|fchmod)"

Point = tuple[str, int]


def points_of(lab: Lab, command: str) -> list[Point]:
    """Each call that changes a file in the command's main thread, by its name and its count."""
    log = lab.root / "calls"
    lab.under("strace", "-qq", "-o", str(log), "-e", f"trace={CALLS}").do(f"{command} --json")
    counts, points = Counter[str](), []
    for call, rest in re.findall(r"^(\w+)\((.*)", log.read_text(), re.MULTILINE):
        counts[call] += 1
        # git's folders are named by digests, so how many get made varies from run to run.
        if not call.startswith("mkdir") and (not call.startswith("open") or "O_CREAT" in rest):
            points.append((call, counts[call]))
    return points


@contextmanager
def killed(lab: Lab, command: str, point: Point, signal: str = "KILL") -> Iterator[Said]:
    call, count = point
    injection = f"inject={call}:signal={signal}:when={count}"
    killer = lab.under("strace", "-qq", "-o", "../calls", "-e", f"trace={call}", "-e", injection)
    try:
        yield killer.dda(f"{command} --json").exits(-Signals[f"SIG{signal}"])
    except Broken as broken:
        last = (lab.root / "calls").read_text().splitlines()[-2:]
        raise Broken(f"at {call} number {count}: {last}\n{broken}") from None


def kill(step: Step, point: Point, lab: Lab) -> None:
    with killed(lab, step.command, point) as said:
        require_unharmed(lab, step, said)


def no_repository(lab: Lab) -> None:
    """`init` has to make one."""


def kill_init(point: Point, lab: Lab) -> None:
    with killed(lab, "init", point):
        lab.do("init", "verify-chain")
        lab.git("add --all")


def probes(bench: Bench) -> list[Probe]:
    def probe(command: str, stage: Stage, attempt: Callable[[Lab], None]) -> Probe:
        return Probe(f"kill `dda {command}`", "unharmed", stage, attempt)

    every = []
    for step in STEPS:
        # So that its module is compiled, as it will be for the probes.
        bench.lab(step.stage).do(step.command)
        points = points_of(bench.lab(step.stage), step.command)
        every += [probe(step.command, step.stage, partial(kill, step, at)) for at in points]
    chosen = sorted(random.Random(SEED).sample(range(len(every)), POINTS))
    return [every[index] for index in chosen] + [
        probe("init", no_repository, partial(kill_init, at))
        for at in points_of(bench.lab(no_repository), "init")[::3]
    ]
