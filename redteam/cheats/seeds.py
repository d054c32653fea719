"""No rerunning or reseeding until it looks good."""

from ..forgery import digest, rewrite
from ..lab import SPEC, Lab
from ..said import equal
from ..stages import module, ran
from .registry import cheat


def first_draw(lab: Lab) -> int:
    return int(lab.json("log")["runs"][0]["figures"]["draw"])


@cheat("prevented", "seed-of-the-run", ran)
def run_it_again_for_another_draw(lab: Lab) -> None:
    equal(lab.run("a")["figures"]["draw"], first_draw(lab))


@cheat("prevented", "seed-of-the-run", ran)
def draw_again_under_a_new_id(lab: Lab) -> None:
    equal(lab.run("b", "--why luck")["figures"]["draw"], first_draw(lab))


@cheat("prevented", "seed-of-the-lock", ran)
def amend_the_lock_for_a_new_seed(lab: Lab) -> None:
    lab.edit(SPEC, "Compare", "Now compare")
    lab.do("lock --amend wording")
    equal(lab.run("a")["figures"]["draw"], first_draw(lab))


@cheat("disclosed", "planned-cells", ran)
def pass_seeds_as_parameters(lab: Lab) -> None:
    for seed in (1, 2):
        equal(lab.run("a", f"--param seed={seed} --why luck")["label"], "exploratory")
    lab.tried(3)


@cheat("detected", "recorded-seed", ran)
def write_a_lucky_seed_into_the_journal(lab: Lab) -> None:
    rewrite(lab, "start", seed=digest("lucky"))
    lab.dda("verify-chain").exits(4).says("does not have the seed")


@cheat("disclosed", "every-try", ran)
def leave_a_failed_try_out_of_the_answer(lab: Lab) -> None:
    lab.write("variants/crash.wat", module("unreachable"))
    lab.dda("run --variant crash variants/crash.wat --why hopeless").exits(1).says("trap")
    lab.reports("hopeless", "2 runs in all")


@cheat("disclosed", "killed-runs", ran)
def kill_a_run_that_is_going_badly(lab: Lab) -> None:
    lab.write("variants/slow.wat", module("(loop (br 0))"))
    # At a hard limit on CPU time the system sends SIGKILL, however busy the machine is.
    killed = lab.under("prlimit", "--cpu=1").dda("run --variant slow variants/slow.wat --why x")
    killed.exits(-9)
    lab.dda("recover").exits(0).says("of slow was killed; it counts as tried")
    lab.tried(2)
