"""The many shapes of a git checkout."""

import os

from ..bench import Probe
from ..lab import CONFIG, DATA, SPEC, Lab
from ..said import equal, require
from ..stages import ANSWER, ORDERS, empty, planned, reported


def carry_through(lab: Lab) -> None:
    lab.write("answer.md", ANSWER)
    lab.do("lock", "run --all", "report", "archive", "verify --deep", "export ../out.zip")
    lab.stranger("reviewer").do(f"verify '{lab.work.parent}/out.zip'")
    equal(lab.git("status --short --untracked-files=no"), "")
    lab.git("fsck --strict")


def go_on_in(clone: Lab) -> None:
    clone.write(DATA, ORDERS)
    clone.do("verify", "gate G4", "recover", "gate G8")
    equal(clone.run("a")["label"], "locked")
    clone.do("report", "archive", "verify --deep")


def worktree(lab: Lab) -> None:
    lab.git("worktree add -b side ../tree")
    planned(lab.at("../tree"))
    carry_through(lab.at("../tree"))
    lab.git("merge side")
    lab.do("verify")


def two_worktrees(lab: Lab) -> None:
    lab.git("worktree add ../tree")
    for number, tree in enumerate([lab, lab.at("../tree")] * 2):
        tree.dda("verify-chain").exits(0, 1)
        tree.run("b", f"--why turns --param n={number}")
    lab.reports("5 runs in all")


def detached(lab: Lab) -> None:
    lab.git("switch --detach")
    carry_through(lab)
    lab.git("switch main")
    lab.dda("verify-chain").exits(1).says("dda recover")
    lab.do("recover", "verify")


def shallow(lab: Lab) -> None:
    clone = lab.clone_to(lab.stranger("clone"), "--depth 1")
    clone.git("fetch --depth 1 origin refs/dda/*:refs/dda/*")
    go_on_in(clone)


def shallow_and_behind(lab: Lab) -> None:
    lab.run("b", "--why uncommitted")
    clone = lab.clone_to(lab.stranger("clone"), "--depth 1")
    clone.git("fetch --depth 1 origin refs/dda/*:refs/dda/*")
    remedy = clone.dda("verify-chain --json").exits(2).json()["error"]["remedy"]
    require("`git fetch --unshallow" in remedy, f"the remedy is: {remedy}")
    clone.git(remedy.split("`")[1].removeprefix("git "))
    clone.dda("verify-chain").exits(1).says("behind its copies")
    clone.write(DATA, ORDERS)
    clone.do("recover", "verify")
    clone.tried(2)


def autocrlf_clone(lab: Lab) -> None:
    clone = lab.clone_to(lab.stranger("clone"), "--config core.autocrlf=true")
    require(b"\r\n" in (clone.work / "variants/a.wat").read_bytes(), "git converted nothing")
    go_on_in(clone)


def autocrlf_author(lab: Lab) -> None:
    lab.git("config core.autocrlf true")
    for file in (SPEC, CONFIG, "variants/a.wat"):
        lab.edit(file, "\n", "\r\n")
    carry_through(lab)
    lab.git("rm -r .analysis reports variants answer.md")
    lab.git("reset --hard")
    lab.do("gate G9")


def read_only(lab: Lab) -> None:
    lab.call(["chmod", "-R", "a-w", "."]).exits(0)
    # Permissions bind root only once it has given up this capability.
    bound = lab.under("setpriv", "--bounding-set=-dac_override") if os.getuid() == 0 else lab
    try:
        bound.do("status", "log", "verify --deep", "gate G8", "export ../out.zip")
        for writer in ("run --variant b variants/b.wat --why more", "report", "lock", "recover"):
            bound.dda(writer).exits(2).says("Permission denied", "permissions")
    finally:
        lab.call(["chmod", "-R", "u+w", "."])
    lab.tried(1)
    lab.do("archive")


def odd_paths(lab: Lab) -> None:
    odd = lab.stranger("mon étude [2026]")
    empty(odd)
    odd = odd.at("año & día/résumé cafe\u0301")
    planned(odd)
    (odd.work / "data").rename(odd.work / "données brutes")
    odd.edit(CONFIG, DATA, "données brutes/orders.csv")
    carry_through(odd)


def moved(lab: Lab) -> None:
    lab.at("sub dir")
    lab.git("mv .analysis variants reports answer.md 'sub dir'")
    (lab.work / "data").rename(lab.work / "sub dir/data")
    lab.git("commit -m Move")
    lab.at("sub dir").do("verify", "run --variant a variants/a.wat", "report", "archive")


PROBES = [
    Probe(what, "unharmed", stage, attempt)
    for what, stage, attempt in [
        ("a linked worktree", empty, worktree),
        ("two worktrees in turn", reported, two_worktrees),
        ("a detached HEAD", planned, detached),
        ("a shallow clone", reported, shallow),
        ("a shallow clone that is behind its ref", reported, shallow_and_behind),
        ("autocrlf in a clone", reported, autocrlf_clone),
        ("autocrlf from the start", planned, autocrlf_author),
        ("a read-only checkout", reported, read_only),
        ("paths with spaces and accents", empty, odd_paths),
        ("a workdir that was moved", reported, moved),
    ]
]
