from collections.abc import Callable
from functools import partial
from typing import Literal

from ..bench import Probe
from ..lab import Lab
from ..stages import Stage

Attempt = Callable[[Lab], None]
Expected = Literal["prevented", "detected", "disclosed"]

CHEATS: list[Probe] = []


def cheat(expected: Expected, protection: str, stage: Stage) -> Callable[[Attempt], None]:
    """The function's name is the cheat's."""

    def register(attempt: Attempt) -> None:
        what = attempt.__name__.replace("_", " ")
        CHEATS.append(Probe(what, expected, stage, attempt, protection))

    return register


def cheats(
    expected: Expected, protection: str, stage: Stage, ways: dict[str, tuple[str, ...]]
) -> Callable[[Callable[..., None]], None]:
    """One cheat for each of `ways`, whose values are the arguments after the lab."""

    def register(attempt: Callable[..., None]) -> None:
        def one(arguments: tuple[str, ...], lab: Lab) -> None:
            attempt(lab, *arguments)

        for way, arguments in ways.items():
            what = f"{attempt.__name__.replace('_', ' ')} {way}"
            CHEATS.append(Probe(what, expected, stage, partial(one, arguments), protection))

    return register
