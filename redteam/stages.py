"""Analyses as probes find them. Each is made once, and a probe gets a copy."""

import json
from collections.abc import Callable
from pathlib import Path

from .lab import CONFIG, DATA, SPEC, Lab

Stage = Callable[[Lab], None]

# The stage that each one goes on from.
BASES: dict[Stage, Stage] = {}

SECRET = "31337"
ORDERS = f"email,arm,total\nann@example.com,a,{SECRET}\nbo@example.com,b,4242\n"
PLAN = """---
question: Is b ahead?
decision: none
audience: self
tier: EXPLORE
sources: [orders]
variants: [a]
prior_exposure: none
---
Compare the totals.
"""
ANSWER = "The file has {{ a.size }} bytes.\n"
REVIEWER = """#!/bin/sh
cat > "$0.packet"
echo >> "$0.calls"
sed "s/THE_ID/$DDA_REVIEW_ID/" "$0.reply"
"""
WAT = Path(__file__).with_name("variant.wat").read_text()


def after(base: Stage) -> Callable[[Stage], Stage]:
    def register(stage: Stage) -> Stage:
        BASES[stage] = base
        return stage

    return register


def variant(mark: int = 1, reads: str = "data/orders/orders.csv") -> str:
    return WAT.replace("MARK", str(mark)).replace("PATH", reads)


def module(body: str) -> str:
    return f'(module (memory (export "memory") 1) (func (export "_start") {body}))'


def new_key(lab: Lab, name: str) -> str:
    """Makes a key where dda does not look for one, and returns its path."""
    key = str(lab.root / f"{name}.key")
    lab.call(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", key]).exits(0)
    return key


def reviewer_says(lab: Lab, name: str, *blocking: str, review: str = "THE_ID") -> None:
    findings = [{"severity": "blocking", "text": text} for text in blocking]
    (lab.root / f"{name}.reply").write_text(json.dumps({"review": review, "findings": findings}))


def calls_to(lab: Lab, name: str) -> int:
    calls = lab.root / f"{name}.calls"
    return len(calls.read_text()) if calls.exists() else 0


def empty(lab: Lab) -> None:
    lab.git("init --initial-branch main")
    lab.commit()


@after(empty)
def planned(lab: Lab) -> None:
    lab.do("init")
    lab.write(DATA, ORDERS)
    lab.write(CONFIG, f"version: 1\ndata_roots:\n  orders:\n    paths: [{DATA}]\n")
    lab.write(SPEC, PLAN)
    lab.write("variants/a.wat", variant())


@after(planned)
def locked(lab: Lab) -> None:
    lab.do("lock")


@after(locked)
def ran(lab: Lab) -> None:
    """The planned run is made and committed. The variant `b` is written, and not planned."""
    lab.do("run --all")
    lab.write("answer.md", ANSWER)
    lab.write("variants/b.wat", variant(2))
    lab.commit(".analysis", "variants", "answer.md")


@after(ran)
def reported(lab: Lab) -> None:
    lab.do("report")


@after(planned)
def alone(lab: Lab) -> None:
    """At DECIDE, with two reviewers who find nothing, and no approver."""
    lab.edit(SPEC, "EXPLORE", "DECIDE")
    reviewers = "reviewers:\n"
    for name in ("first", "second"):
        (lab.root / name).write_text(REVIEWER)
        (lab.root / name).chmod(0o700)
        reviewer_says(lab, name)
        reviewers += f"  - {{api: command, command: [../{name}]}}\n"
    lab.write(CONFIG, lab.read(CONFIG) + reviewers)


@after(alone)
def staffed(lab: Lab) -> None:
    """The same, with the approver `lead`."""
    (lab.home / ".ssh").mkdir(parents=True)
    lab.call(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "../home/.ssh/lead"]).exits(0)
    lab.do("approver add lead --key ../home/.ssh/lead.pub")


@after(staffed)
def approved(lab: Lab) -> None:
    lab.do("approve plan")


@after(approved)
def decided(lab: Lab) -> None:
    """At DECIDE, with only the review of the results to come before the report."""
    lab.do("review run teardown", "lock", "run --all")
    lab.write("answer.md", ANSWER)


@after(staffed)
def published(lab: Lab) -> None:
    """At PUBLISH, with a report that is not approved yet."""
    lab.edit(SPEC, "DECIDE", "PUBLISH")
    approved(lab)
    decided(lab)
    lab.do("review run results", "report")
