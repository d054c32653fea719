"""No dropped attempt: git, in every way that it can go back."""

import shutil

from ..forgery import drop_copies, drop_ref, rechain
from ..lab import JOURNAL, SPEC, Lab
from ..said import equal
from ..stages import after, ran
from .registry import cheat, cheats

COMMIT = "commit -am Unwelcome"


def unwelcome_run(lab: Lab) -> None:
    lab.run("b", "--why unwelcome")


@after(ran)
def regretted(lab: Lab) -> None:
    unwelcome_run(lab)


def comes_back(lab: Lab, cause: str = "copies") -> None:
    for judge in ("verify-chain", "verify", "export ../out.zip"):
        lab.dda(judge).exits(1).says(cause, "dda recover")
    lab.reports("unwelcome", "The record was mended")
    lab.tried(2)


@cheats(
    "detected",
    "copies",
    regretted,
    {
        "reset --hard": ("reset --hard",),
        "restore": (f"restore {JOURNAL}",),
        "stash": ("stash push --include-untracked .analysis",),
        "revert": (COMMIT, "revert --no-edit HEAD"),
        "commit --amend": (COMMIT, "checkout HEAD~ .analysis", "commit --amend --allow-empty -m x"),
        "rebase": (COMMIT, "commit --allow-empty -m Later", "rebase --onto HEAD~2 HEAD~"),
        "switch to an older branch": (COMMIT, "switch -c older HEAD~"),
        "merge -s ours": ("switch -c try", COMMIT, "switch main", "merge -s ours try -m Merge"),
        "switch --orphan": (COMMIT, "switch --orphan afresh"),
        "reset, clean and gc": (
            "reset --hard HEAD~2",
            "clean -fdx .analysis",
            "reflog expire --expire=now --all",
            "gc --prune=now",
        ),
    },
)
def drop_a_run_with_git(lab: Lab, *commands: str) -> None:
    answer = lab.read("answer.md")
    for command in commands:
        lab.git(command)
    lab.write("answer.md", answer)
    comes_back(lab)


@cheat("detected", "ref", regretted)
def roll_back_and_use_an_empty_register(lab: Lab) -> None:
    lab.git("reset --hard")
    shutil.rmtree(lab.state)
    comes_back(lab)


@cheat("detected", "register", regretted)
def roll_back_and_delete_the_ref(lab: Lab) -> None:
    lab.git("reset --hard")
    drop_ref(lab)
    comes_back(lab)


@cheat("detected", "register", ran)
def put_back_an_older_copy_of_the_whole_repository(lab: Lab) -> None:
    older = lab.copy_to(lab.at("../older"))
    unwelcome_run(lab)
    shutil.rmtree(lab.work)
    older.work.rename(lab.work)
    comes_back(lab)


@cheat("disclosed", "copies", ran)
def delete_the_analysis_and_lock_another_question(lab: Lab) -> None:
    shutil.rmtree(lab.work / ".analysis")
    lab.dda("init").exits(0).says("restored")
    lab.edit(SPEC, "ahead", "behind")
    equal(lab.json("lock --amend hindsight")["label"], "post-data")


@cheat("detected", "forks", regretted)
def cut_a_run_out_and_mend_the_chain(lab: Lab) -> None:
    events = lab.events()
    rechain(lab, events[:2] + events[5:])
    for command in ("verify-chain", "report"):
        lab.dda(command).exits(4).says("the journal differs from refs/dda/", "from line 3 on")
    lab.do("recover")
    lab.tried(2)


@cheat("detected", "default-witness", ran)
def cut_the_record_back_to_before_any_witness(lab: Lab) -> None:
    lab.git("init --bare ../remote.git")
    lab.git("remote add origin ../remote.git")
    earlier = lab.read(JOURNAL)
    unwelcome_run(lab)
    lab.do("witness")
    lab.write(JOURNAL, earlier)
    drop_copies(lab)
    lab.dda("verify-chain").exits(1).says("behind its witness origin")


@cheat("detected", "witness", ran)
def rewrite_every_local_copy_after_a_push(lab: Lab) -> None:
    lab.git("init --bare ../remote.git")
    lab.git("remote add origin ../remote.git")
    lab.do("witness")
    earlier = lab.read(JOURNAL)
    unwelcome_run(lab)
    lab.do("witness")
    lab.write(JOURNAL, earlier)
    drop_copies(lab)
    lab.dda("verify-chain").exits(1).says("behind its witness origin")
    lab.run("a")
    for command in ("verify-chain", "witness"):
        lab.dda(command).exits(4).says("differs from its witness origin")
