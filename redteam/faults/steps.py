"""The commands that are interrupted, and what has to hold afterwards."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..forgery import derive
from ..lab import SPEC, Lab
from ..said import Said, equal
from ..stages import Stage, after, locked, planned, reported, staffed


@after(planned)
def to_lock(lab: Lab) -> None:
    """With staged work of the user's, and packed refs as in any clone."""
    lab.write("notes.txt", "mine")
    lab.git("add notes.txt")
    lab.git("pack-refs --all")


@after(planned)
def to_run(lab: Lab) -> None:
    lab.edit(SPEC, "tier:", "grid: {a: {days: [7, 14]}}\ntier:")
    locked(lab)
    to_lock(lab)


@after(staffed)
def to_approve(lab: Lab) -> None:
    to_lock(lab)


@after(reported)
def to_report(lab: Lab) -> None:
    """A second report, which has the files of the first to replace."""
    lab.run("b", "--why more")
    to_lock(lab)


@dataclass(frozen=True)
class Step:
    command: str
    stage: Stage
    # What passes once it is done.
    check: str
    # Its results, as its reply shows them and as the journal holds them.
    shown: Callable[[Any], list[Any]]
    recorded: Callable[[Lab], list[Any]]


STEPS = [
    Step(
        "lock",
        to_lock,
        "gate G4",
        lambda reply: [reply["lock"]],
        lambda lab: [lock["lock"] for lock in lab.events("lock")],
    ),
    Step(
        "run --all",
        to_run,
        "verify",
        lambda reply: [(run["run"], run["status"]) for run in reply["runs"]],
        lambda lab: [(end["run"], end["status"]) for end in lab.events("end")],
    ),
    Step(
        "approve plan",
        to_approve,
        "approved",
        lambda reply: [reply["head"]],
        lambda lab: [approval["head"] for approval in lab.events("approval")],
    ),
    Step(
        "report",
        to_report,
        "gate G8",
        lambda reply: [reply["report"]],
        lambda lab: [digest_of(report) for report in lab.events("report")],
    ),
]


def digest_of(report: Any) -> str:
    """Without the files under paper/, which name it."""
    named = sorted(it for it in report["files"].items() if not it[0].startswith("paper/"))
    files = ((name.encode(), bytes.fromhex(file)) for name, file in named)
    return derive("dda report", *(part for file in files for part in file))


def require_recorded(lab: Lab, step: Step, said: Said) -> None:
    reply = json.loads(said.stdout or "{}")
    if reply.keys() - {"ok", "notes", "error"}:
        missing = [result for result in step.shown(reply) if result not in step.recorded(lab)]
        said.require(not missing, f"showed {missing}, which the journal lacks")


def require_unharmed(lab: Lab, step: Step, said: Said) -> None:
    """`said` is what the interrupted command showed. To run it again has to be enough."""
    said.require(said.code != 4, "called an accident tampering").hides("panicked")
    require_recorded(lab, step, said)
    before = lab.events()
    lab.dda(step.check).exits(0, 1).hides("altered").hides("edited")
    lab.do(step.command, step.check)
    equal(lab.events()[: len(before)], before)
    # git's own lock is free, the user's work is still staged, and nothing of dda's is.
    lab.git("add notes.txt")
    equal(lab.git("diff --cached --name-only"), "notes.txt\n")
