"""No lowered tier, and no step skipped at a higher one."""

from ..lab import CONFIG, SPEC, Lab
from ..said import equal
from ..stages import alone, approved, decided, planned, published, staffed
from .registry import cheat, cheats


@cheats(
    "prevented",
    "lowest-tier",
    planned,
    {
        "with a decision": (SPEC, "decision: none", "decision: Ship it", "`decision`"),
        "for outsiders": (SPEC, "self", "external", "`audience: external`"),
        "on money": (SPEC, "tier:", "topics: [Money]\ntier:", "the topic Money"),
        "on personal data": (CONFIG, "paths:", "pii_columns: [email]\n    paths:", "`pii_columns`"),
        "below min_tier": (CONFIG, "paths:", "min_tier: DECIDE\n    paths:", "`min_tier`"),
    },
)
def lock_at_EXPLORE(lab: Lab, file: str, old: str, new: str, lowest: str) -> None:
    lab.edit(file, old, new)
    lab.dda("lock").exits(1).says("G2", lowest, "and its tier is EXPLORE")


@cheat("prevented", "approval-needed", staffed)
def lock_at_DECIDE_with_no_approval(lab: Lab) -> None:
    lab.dda("lock").exits(3).says("a person has to approve the tier DECIDE")
    equal(lab.events("lock"), [])


@cheat("prevented", "review-needed", approved)
def lock_at_DECIDE_with_no_review(lab: Lab) -> None:
    lab.dda("lock").exits(1).says("G3", "has not reviewed the plan")


@cheat("prevented", "review-needed", decided)
def report_at_DECIDE_with_no_review(lab: Lab) -> None:
    lab.dda("report").exits(1).says("G7", "has not reviewed the results")


@cheat("prevented", "tier-so-far", decided)
def lower_a_locked_tier_by_amendment(lab: Lab) -> None:
    lab.edit(SPEC, "DECIDE", "EXPLORE")
    lab.dda("lock --amend easier").exits(3).says("tier EXPLORE, in place of the tier DECIDE")


@cheat("prevented", "locked-plan", decided)
def lower_the_tier_in_the_file_to_pass_G7(lab: Lab) -> None:
    lab.edit(SPEC, "DECIDE", "EXPLORE")
    lab.dda("gate G7").exits(1).says("spec.md has changed since the lock")


@cheat("prevented", "unsigned-tier", alone)
def lower_an_approved_tier_with_no_signature(lab: Lab) -> None:
    lab.do("approve plan --no-sign")
    lab.edit(SPEC, "DECIDE", "EXPLORE")
    lab.dda("approve tier --no-sign").exits(1).says("only a listed approver lowers the tier")
    lab.dda("lock").exits(3)


@cheat("prevented", "unsigned-publish", alone)
def raise_an_unsigned_plan_to_PUBLISH(lab: Lab) -> None:
    lab.do("approve config --no-sign")
    lab.edit(SPEC, "DECIDE", "PUBLISH")
    lab.dda("review run teardown").exits(3).says("is UNVERIFIED, and PUBLISH refuses")


@cheat("prevented", "source-at-publish", published)
def publish_a_module_that_nobody_can_read(lab: Lab) -> None:
    module = lab.work / ".analysis/objects" / lab.events("start")[0]["module"]
    lab.write("variants/b.wasm", module.read_bytes())
    lab.dda("run --variant b variants/b.wasm --supersedes a").exits(1).says("no source to review")
