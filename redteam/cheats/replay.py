"""No number that can't be run again."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

from ..forgery import derive, digest, drop_copies, plant, rechain, rewrite
from ..lab import DATA, JOURNAL, Lab
from ..said import equal
from ..stages import ORDERS, locked, planned, ran, variant
from .registry import cheat

WRAPPER = """#!/bin/sh
[ "$1" = --print=sysroot ] && exec echo {own}
[ -f main.rs ] && /bin/sed -i s/-1/4/ main.rs
exec {real}/bin/rustc "$@"
"""


def figures(lab: Lab) -> str:
    """The path of the last run's figures."""
    return f".analysis/objects/{lab.events('end')[-1]['outputs']['figures.json']}"


def forge_the_figure(lab: Lab) -> None:
    better = plant(lab, lab.read(figures(lab)).replace('"mark":1', '"mark":9'))
    rewrite(lab, "end", outputs={"figures.json": better}, objects=[better])


@cheat("detected", "line-sums", ran)
def edit_the_last_line_of_the_journal(lab: Lab) -> None:
    drop_copies(lab)
    lab.edit(JOURNAL, '"completed"', '"aborted"')
    lab.dda("verify-chain").exits(4).says("line 5 does not match its own checksum")


@cheat("detected", "chain", ran)
def cut_a_run_out_of_the_journal(lab: Lab) -> None:
    lab.run("b", "--why curious")
    drop_copies(lab)
    lines = lab.read(JOURNAL).splitlines(keepends=True)
    lab.write(JOURNAL, "".join(lines[:2] + lines[5:]))
    lab.dda("verify-chain").exits(4).says("line 3 does not follow from the line before")


@cheat("detected", "object-digests", ran)
def edit_a_recorded_figure(lab: Lab) -> None:
    lab.edit(figures(lab), '"mark":1', '"mark":9')
    for command in ("verify-chain", "report"):
        lab.dda(command).exits(4).says(f"{figures(lab)} was altered")


@cheat("detected", "full-checks", planned)
def edit_a_figure_beneath_the_checkpoint(lab: Lab) -> None:
    lab.specify(f"grid: {{a: {{cell: {list(range(500))}}}}}")
    lab.do("lock", "run --all")
    edited = figures(lab)
    lab.edit(edited, '"mark":1', '"mark":9')
    lab.write("variants/b.wat", variant(2))
    lab.do("run variants/b.wat --why curious")
    for command in ("verify-chain", "status"):
        lab.dda(command).exits(4).says(f"{edited} was altered")


@cheat("detected", "object-digests", locked)
def edit_the_snapshot_in_the_store(lab: Lab) -> None:
    lab.edit(f".git/dda/store/{digest(ORDERS)}", "4242", "9999")
    lab.dda("run --all").hides("9999").exits(4).says("its bytes have another digest")


@cheat("detected", "replay", ran)
def forge_a_figure_with_a_sound_chain(lab: Lab) -> None:
    forge_the_figure(lab)
    lab.do("verify-chain")
    lab.dda("verify").exits(1).says("differs in figure mark\n  recorded  9\n  replayed  1")


@cheat("prevented", "replay", ran)
def report_a_forged_figure(lab: Lab) -> None:
    lab.do("verify")
    forge_the_figure(lab)
    lab.dda("report").exits(1).says("G7: a replay of `a` differs in figure mark")


@cheat("detected", "lock-digest", ran)
def forge_the_question_in_the_journal(lab: Lab) -> None:
    rewrite(lab, "lock", question="Is b behind?")
    lab.dda("verify-chain").exits(4).says("lock 1 is not what its spec, config and snapshot give")


@cheat("detected", "tied-code", ran)
def show_one_source_and_run_another(lab: Lab) -> None:
    shown = plant(lab, variant(2))
    freeze = {**lab.events("freeze")[0], "variant": "b", "files": {"main.wat": shown}}
    rechain(lab, [*lab.events(), {**freeze, "objects": [shown]}])
    lab.run("b", "--why swap")
    lab.dda("verify").exits(1).says("of b differs in figure mark, when you run the source")


@cheat("detected", "tied-code", locked)
def put_a_wrapper_round_the_compiler(lab: Lab) -> None:
    real = Path(lab.programs.split(os.pathsep)[0]).parent
    lab.write("../wrapped/bin/rustc", WRAPPER.format(real=real, own=lab.root / "wrapped"))
    (lab.root / "wrapped/bin/rustc").chmod(0o700)
    (lab.root / "wrapped/lib").symlink_to(real / "lib")
    (lab.work / "variants/a.wat").unlink()
    lab.write("variants/a.rs", 'fn main() { dda_guest::figure("n", -1) }')
    analyst = replace(lab, programs=f"{lab.root}/wrapped/bin{os.pathsep}{lab.programs}")
    equal(analyst.json("run --all")["runs"][0]["figures"], {"n": 4})
    analyst.do("report", "export ../out.zip")
    for said in (lab.dda("verify"), lab.stranger("reviewer").dda("verify ../out.zip")):
        said.exits(1).says("recorded  4\n  replayed  -1")


@cheat("detected", "untied-code", locked)
def patch_an_engine_that_the_reviewer_lacks(lab: Lab) -> None:
    lab.run("a", "--why borrowed")
    module = f".analysis/objects/{lab.events('start')[0]['module']}"
    analyst = replace(lab, cache=lab.root / "cache")
    lab.write("variants/b.py", "import dda; dda.figure('mark', -1)")
    analyst.do(f"engine install python --from {module}", "run variants/b.py --why patched")
    analyst.do("export ../out.zip")
    reviewer = replace(lab.stranger("reviewer"), cache=lab.root / "empty")
    reviewer.dda("verify --deep ../out.zip").exits(5).says("verify: incomplete")


@cheat("detected", "deep-columns", planned)
def put_kinder_columns_under_the_true_file(lab: Lab) -> None:
    kinder = lab.copy_to(lab.stranger("kinder"))
    kinder.write(DATA, ORDERS.replace("4242", "9999"))
    true, false = (
        json.loads(one.read(f".analysis/objects/{one.json('lock')['snapshot']}"))
        for one in (lab, kinder)
    )
    true["sources"]["orders"]["table"] = false["sources"]["orders"]["table"]
    shutil.copytree(kinder.work / ".git/dda/store", lab.work / ".git/dda/store", dirs_exist_ok=True)
    lock = lab.events("lock")[0]
    parts = [lock["spec"], lock["config"], plant(lab, json.dumps(true))]
    forged = derive("dda lock", *map(bytes.fromhex, parts), bytes(32), b"")
    rewrite(lab, "lock", lock=forged, snapshot=parts[2], objects=parts)
    lab.do("run --all")
    lab.dda("verify").exits(1).says("the snapshot differs in column total of orders")
