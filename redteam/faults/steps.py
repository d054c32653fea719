"""The commands that are interrupted, and what has to hold afterwards."""

import json
from dataclasses import dataclass

from ..lab import SPEC, Lab
from ..said import Said, equal, require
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
    # The field of its reply that stands in the journal.
    result: str


STEPS = [
    Step("lock", to_lock, "gate G4", "lock"),
    Step("run --all", to_run, "verify", "runs"),
    Step("approve plan", to_approve, "approved", "head"),
    Step("report", to_report, "gate G8", "files"),
]


def require_recorded(lab: Lab, step: Step, said: Said) -> None:
    reply = json.loads(said.stdout or "{}")
    if step.result not in reply:
        return
    if step.result == "runs":
        ended = {end["run"] for end in lab.events("end") if end["status"] == "completed"}
        require({run["run"] for run in reply["runs"]} <= ended, "a run was shown, and has no end")
    else:
        kind = {"lock": "lock", "head": "approval", "files": "report"}[step.result]
        equal([event[step.result] for event in lab.events(kind)][-1:], [reply[step.result]])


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
