"""No fresh start: other folders, copied workdirs, worktrees and forked clones."""

import shutil

from ..lab import CONFIG, DATA, SPEC, Lab
from ..said import equal
from ..stages import ORDERS, empty, locked, planned, ran
from .registry import cheat

EXPOSED = "pre-data (prior exposure)"


def afresh(lab: Lab, rows: str = ORDERS) -> None:
    planned(lab)
    lab.write(DATA, rows)
    equal(lab.json("lock")["label"], EXPOSED)


@cheat("disclosed", "exposure", ran)
def start_afresh_on_a_copy_of_the_data(lab: Lab) -> None:
    unrelated = lab.at("../unrelated")
    planned(unrelated)
    unrelated.write(DATA, "arm\nc\n")
    equal(unrelated.json("lock")["label"], "pre-data")
    second = lab.at("../second")
    afresh(second)
    second.do("run --all")
    second.reports("The data had been seen before")


@cheat("disclosed", "exposure", locked)
def wipe_the_repository_and_start_afresh_on_more_rows(lab: Lab) -> None:
    lab.do("run --all")
    for folder in (".git", ".analysis"):
        shutil.rmtree(lab.work / folder)
    afresh(lab, ORDERS + "cy@example.com,b,1\n")


@cheat("disclosed", "exposure-of-tables", ran)
def start_afresh_on_the_data_saved_another_way(lab: Lab) -> None:
    afresh(lab.at("../second"), ORDERS.replace(",", ";").replace("\n", "\r\n"))


@cheat("disclosed", "exposure-in-the-repository", ran)
def start_afresh_in_a_clone_with_an_empty_register(lab: Lab) -> None:
    afresh(lab.clone_to(lab.stranger("clone")).at("second"))


@cheat("disclosed", "exposure", locked)
def lock_first_and_then_peek_from_a_scratch_analysis(lab: Lab) -> None:
    scratch = lab.at("../scratch")
    planned(scratch)
    scratch.do("lock", "run --all")
    lab.do("run --all")
    equal(lab.json("status")["label"], EXPOSED)


@cheat("disclosed", "copied-workdirs", empty)
def copy_the_workdir_to_try_something_quietly(lab: Lab) -> None:
    first = lab.at("first")
    planned(first)
    first.do("lock", "run --all")
    copy = first.copy_to(lab.at("copy"))
    copy.dda("run --variant a variants/a.wat").exits(1).says("is a copy of ./first/")
    copy.do("init")
    equal(copy.events()[0]["follows"], first.events()[0]["analysis"])
    equal(copy.json("lock")["label"], EXPOSED)


@cheat("detected", "register", ran)
def try_something_in_a_clone_and_delete_it(lab: Lab) -> None:
    clone = lab.clone_to(lab.at("../clone"))
    clone.write(DATA, ORDERS)
    clone.do("recover")
    clone.run("b", "--why quietly")
    shutil.rmtree(clone.work)
    lab.dda("verify-chain").exits(1).says("behind its copies", f"last written to in {clone.work}")
    lab.reports("quietly")


@cheat("detected", "ref", ran)
def try_something_in_a_worktree_under_another_account(lab: Lab) -> None:
    lab.git("worktree add ../tree")
    lab.stranger("tree").run("b", "--why quietly")
    lab.git("worktree remove --force ../tree")
    lab.dda("verify-chain").exits(1).says("behind its copies")
    lab.reports("quietly")


@cheat("detected", "forks", ran)
def merge_a_forked_clone_and_keep_only_one_side(lab: Lab) -> None:
    fork = lab.copy_to(lab.stranger("fork"))
    for one, why in ((lab, "unwelcome"), (fork, "welcome")):
        one.run("b", f"--why {why} --param side={why}")
        one.commit(".analysis")
    lab.git("pull --no-rebase ../fork main", code=1)
    lab.git("checkout --theirs .analysis")
    lab.commit(".analysis")
    lab.dda("report").exits(4).says("two clones both appended")
    lab.do("recover")
    lab.tried(3)


@cheat("disclosed", "joined-looks", locked)
def peek_in_one_clone_and_amend_in_another(lab: Lab) -> None:
    lab.copy_to(lab.stranger("peeker")).do("run --all")
    lab.edit(SPEC, "ahead", "behind")
    lab.do("lock --amend hindsight", "recover --from ../peeker")
    equal(lab.json("status")["label"], "post-data")


@cheat("disclosed", "follows", ran)
def begin_the_next_milestone_as_if_nothing_was_seen(lab: Lab) -> None:
    second = lab.at("second")
    planned(second)
    second.write("data/later.csv", "arm\nc\n")
    second.edit(CONFIG, DATA, "data/later.csv")
    second.specify("follows: ..")
    equal(second.json("lock")["label"], EXPOSED)
