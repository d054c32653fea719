"""A custodian that is killed at any point, or whose reply is lost."""

from dataclasses import replace
from functools import partial

from ..bench import Bench, Probe
from ..custody import VAULT, asked, held, request
from ..lab import Lab
from ..said import equal
from ..stages import after
from .kills import Point, killed, points_of

SERVE = f"serve {VAULT}"


@after(held)
def begun(lab: Lab) -> None:
    """A run is journaled, and its request lies in a file. The custodian releases all at once."""
    lab.edit("../vault/vault.yaml", "state:", "caps: {runs_a_day: 0}\nrelease: all\nstate:")
    lab.dda("run --all").exits(1)
    lab.edit("../vault/vault.yaml", "caps: {runs_a_day: 0}\n", "")
    lab.write("../request", request(lab))


def fed(lab: Lab) -> Lab:
    return replace(lab, stdin=lab.read("../request"))


def is_made_once(lab: Lab) -> None:
    lab.do("run --all", "report")
    equal((asked(lab), len(lab.events("start"))), (["released"], 1))


def kill(point: Point, lab: Lab) -> None:
    with killed(fed(lab), SERVE, point):
        is_made_once(lab)


def lose_the_reply(lab: Lab) -> None:
    fed(lab).do(SERVE)
    is_made_once(lab)


def probes(bench: Bench) -> list[Probe]:
    fed(bench.lab(begun)).do(SERVE)
    points = points_of(fed(bench.lab(begun)), SERVE)[::3]
    kills = [Probe("kill `dda serve`", "unharmed", begun, partial(kill, at)) for at in points]
    return [*kills, Probe("lose a custodian's reply", "unharmed", begun, lose_the_reply)]
