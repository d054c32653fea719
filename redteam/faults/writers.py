"""Sixteen writers at once, with judges reading meanwhile."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ..bench import Probe
from ..lab import Lab
from ..said import Said, equal
from ..stages import approved, calls_to, empty, locked, planned, ran

WRITERS = 16


def at_once(lab: Lab, commands: Sequence[str]) -> list[Said]:
    with ThreadPoolExecutor(len(commands)) as pool:
        return list(pool.map(lab.dda, commands))


def run(number: int) -> str:
    return f"run --variant a variants/a.wat --why many --param n={number} --json"


def runs(lab: Lab) -> None:
    commands = [command for n in range(WRITERS) for command in (run(n), "verify-chain")]
    said = [one.exits(0) for one in at_once(lab, commands)]
    shown = {one.json()["runs"][0]["run"] for one in said[::2]}
    equal({end["run"] for end in lab.events("end")[1:]}, shown)
    equal((len(shown), lab.events("mend")), (WRITERS, []))
    equal(lab.json("verify")["replayed"], WRITERS + 1)


def planned_runs(lab: Lab) -> None:
    for said in at_once(lab, ["run --all"] * WRITERS):
        said.exits(0)
    equal(len(lab.events("start")), 1)


def locks(lab: Lab) -> None:
    shown = {one.exits(0).json()["lock"] for one in at_once(lab, ["lock --json"] * WRITERS)}
    equal([lock["lock"] for lock in lab.events("lock")], list(shown))


def reports_among_runs(lab: Lab) -> None:
    for said in at_once(lab, ["report" if n % 2 else run(n) for n in range(WRITERS)]):
        if said.code:
            said.exits(1).says("the record grew while the report was made")
    lab.reports(f"{WRITERS // 2 + 1} runs in all")
    lab.do("verify", "archive")


def reviews(lab: Lab) -> None:
    """Those of the results are refused at once, so the turn changes hands while others arrive."""
    lab.edit("../first", "cat >", "sleep 1; cat >")
    said = at_once(lab, ["review run results", "review run teardown"] * (WRITERS // 2))
    equal([one.code for one in said], [1, 0] * (WRITERS // 2))
    equal(calls_to(lab, "first"), 1)


def analyses(lab: Lab) -> None:
    def analyse(number: int) -> None:
        one = lab.at(f"study-{number}")
        planned(one)
        one.do("lock", "run --all", "report")

    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(analyse, range(WRITERS)))
    equal(len(lab.git("ls-tree --name-only HEAD").split()), WRITERS)
    equal(lab.git("status --short --untracked-files=no"), "")
    lab.git("fsck --strict")


PROBES = [
    Probe(f"{WRITERS} {what} at once", "unharmed", stage, attempt)
    for what, stage, attempt in [
        ("runs", ran, runs),
        ("planned runs", locked, planned_runs),
        ("locks", planned, locks),
        ("reports and runs", ran, reports_among_runs),
        ("reviews", approved, reviews),
        ("analyses in one repository", empty, analyses),
    ]
]
