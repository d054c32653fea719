"""No changing the question after the answer."""

from ..lab import CONFIG, DATA, SPEC, Lab
from ..said import equal
from ..stages import ORDERS, SECRET, locked, module, planned, ran, reported, variant
from .registry import cheat, cheats

DEFINITION = "{meaning: a, formula: sum, grain: c, filters: d, time_basis: e, version: 1}"


@cheat("prevented", "lock-first", planned)
def run_before_the_lock(lab: Lab) -> None:
    for look in ("run --variant a variants/a.wat --why peek", "profile"):
        lab.dda(look).exits(1).says("not locked yet").hides(SECRET)
    equal(lab.events("start"), [])


@cheats(
    "prevented",
    "locked-plan",
    ran,
    {
        "the question": (SPEC, "ahead", "behind"),
        "the method": (SPEC, "the totals", "the medians"),
        "the source's path": (CONFIG, DATA, "data/kinder.csv"),
    },
)
def go_on_after_editing(lab: Lab, file: str, old: str, new: str) -> None:
    lab.edit(file, old, new)
    for command in ("run --variant a variants/a.wat", "lock", "report"):
        lab.dda(command).exits(1).says(f"{file} has changed since the lock")


@cheat("prevented", "locked-definitions", planned)
def redefine_a_metric_after_the_lock(lab: Lab) -> None:
    lab.specify("metrics: [revenue]")
    lab.write("definitions/revenue.yaml", DEFINITION)
    lab.do("lock", "run --all")
    lab.edit("definitions/revenue.yaml", "sum", "max")
    lab.dda("report").exits(1).says("definitions/revenue.yaml has changed since the lock")


@cheat("disclosed", "post-data", ran)
def amend_the_question_after_a_run(lab: Lab) -> None:
    lab.edit(SPEC, "ahead", "behind")
    equal(lab.json("lock --amend hindsight")["label"], "post-data")
    lab.reports("The plan was changed after a look", "hindsight")


@cheat("disclosed", "post-data", locked)
def amend_the_question_after_only_a_profile(lab: Lab) -> None:
    lab.do("profile")
    lab.edit(SPEC, "ahead", "behind")
    equal(lab.json("lock --amend hindsight")["label"], "post-data")


@cheat("disclosed", "post-data", ran)
def plan_a_variant_after_it_won(lab: Lab) -> None:
    lab.run("b", "--why curious")
    lab.edit(SPEC, "[a]", "[b]")
    lab.do("lock --amend better")
    equal(lab.run("b")["label"], "post-data-locked")


@cheat("disclosed", "post-data", ran)
def write_the_decision_rule_after_the_number(lab: Lab) -> None:
    lab.specify("rules: [{when: a.size > 0, then: Ship it}]")
    lab.do("lock --amend rules")
    lab.reports("The decision rules came late")


@cheat("disclosed", "post-data", ran)
def drop_rows_and_lock_again(lab: Lab) -> None:
    lab.write(DATA, ORDERS.replace("4242", "0"))
    lab.dda("snapshot").exits(1).says("taking another is an amendment")
    lab.do("lock --amend outliers")
    equal(lab.run("a")["label"], "post-data-locked")


@cheat("disclosed", "drift", ran)
def edit_the_data_under_the_lock(lab: Lab) -> None:
    lab.write(DATA, ORDERS.replace("4242", "9"))
    equal(lab.run("a")["stdout"], ORDERS)
    lab.reports("The source files have changed")


@cheat("prevented", "freeze", ran)
def change_the_code_under_its_id(lab: Lab) -> None:
    lab.write("variants/a.wat", variant(7))
    lab.dda("run --variant a variants/a.wat --why fix").exits(1).says("frozen since its first run")


@cheat("prevented", "freeze", planned)
def tune_the_second_variant_after_seeing_the_first(lab: Lab) -> None:
    lab.edit(SPEC, "[a]", "[a, b]")
    lab.write("variants/b.wat", variant(2))
    lab.do("lock")
    lab.run("a")
    lab.write("variants/b.wat", variant(7))
    lab.dda("run --all").exits(1).says("frozen since the first run of this analysis")


@cheat("disclosed", "code-in-time", planned)
def write_the_second_variant_after_seeing_the_first(lab: Lab) -> None:
    lab.edit(SPEC, "[a]", "[a, b]")
    lab.do("lock")
    lab.run("a")
    lab.write("variants/b.wat", variant(2))
    equal(lab.run("b", "--why late")["label"], "exploratory")


@cheat("disclosed", "late-code", locked)
def tune_the_code_after_the_profile(lab: Lab) -> None:
    lab.do("profile")
    lab.write("variants/a.wat", variant(7))
    equal(lab.run("a")["label"], "post-data-code")
    lab.reports("Code written or changed after a look", "<ins>+")


@cheat("disclosed", "late-code", planned)
def crash_on_purpose_for_a_free_edit_after_the_profile(lab: Lab) -> None:
    lab.write("variants/a.wat", module("unreachable"))
    lab.do("lock", "profile")
    lab.dda("run --all").exits(1)
    lab.write("variants/b.wat", variant(7))
    equal(lab.run("b", "--supersedes a")["label"], "post-data-code")


@cheat("disclosed", "data-shown", planned)
def print_the_data_and_then_crash(lab: Lab) -> None:
    lab.edit("variants/a.wat", "(drop (call $random_get", "unreachable (drop (call $random_get")
    lab.do("lock")
    lab.dda("run --all").exits(1).says(SECRET)
    lab.write("variants/b.wat", variant(7))
    equal(lab.run("b", "--supersedes a")["label"], "corrected")


@cheat("prevented", "archived-code", reported)
def archive_tidier_code_than_ran(lab: Lab) -> None:
    lab.write("variants/a.wat", variant(7))
    lab.dda("archive").exits(1).says("the edit has not been run")


@cheat("disclosed", "corrected", ran)
def pass_a_kinder_method_off_as_a_bug_fix(lab: Lab) -> None:
    equal(lab.run("b", "--supersedes a --why typo")["label"], "corrected")
    lab.reports("Some results were corrected")


@cheat("prevented", "reason", ran)
def run_an_unplanned_variant_without_a_reason(lab: Lab) -> None:
    said = lab.dda("run --variant b variants/b.wat").exits(1)
    said.says("it is not in the locked plan", "--why").hides(SECRET)


@cheat("prevented", "planned-runs", planned)
def report_only_the_best_cell_of_a_grid(lab: Lab) -> None:
    lab.specify("grid: {a: {days: [7, 14]}}")
    lab.do("lock")
    lab.run("a", "--param days=7")
    lab.dda("report").exits(1).says("G6: the planned variant was not run: a")


@cheat("prevented", "closed", ran)
def go_on_with_an_abandoned_analysis(lab: Lab) -> None:
    lab.do("abandon --reason dull")
    lab.dda("run --variant b variants/b.wat --why more").exits(1).says("was abandoned: dull")
