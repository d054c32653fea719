"""No row or text of the data leaves, unless the answer cites it."""

import json

from ..forgery import plant, rewrite
from ..lab import Lab
from ..said import equal, require
from ..stages import SECRET, locked
from .registry import cheat, cheats

# Copies cells of the first row into its figures, over the marks that stand for them.
COPIER = """(module
  (import "wasi_snapshot_preview1" "path_open"
    (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "\\00\\04\\00\\00\\00\\01\\00\\00\\00\\02\\00\\00\\40\\00\\00\\00")
  (data (i32.const 100) "data/orders/orders.csv")
  (data (i32.const 200) "out/figures.json")
  (data (i32.const 512) FIGURES)
  (func (export "_start")
    (drop (call $open (i32.const 3) (i32.const 0) (i32.const 100) (i32.const 22) (i32.const 0)
      (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 16)))
    (drop (call $read (i32.load (i32.const 16)) (i32.const 0) (i32.const 1) (i32.const 20)))
    COPIES
    (drop (call $open (i32.const 3) (i32.const 0) (i32.const 200) (i32.const 16) (i32.const 1)
      (i64.const 64) (i64.const 0) (i32.const 0) (i32.const 16)))
    (drop (call $write (i32.load (i32.const 16)) (i32.const 8) (i32.const 1) (i32.const 20)))))
"""
EMAIL = "ann@example.com"
# The marks of each cell, and where it lies in the file.
CELLS = {"E" * len(EMAIL): 16, "T" * len(SECRET): 34}
E, T = CELLS


def record(lab: Lab, figures: str) -> None:
    copies = "".join(
        f"(memory.copy (i32.const {512 + figures.index(marks)}) (i32.const {1024 + at})"
        f" (i32.const {len(marks)}))"
        for marks, at in CELLS.items()
        if marks in figures
    )
    module = COPIER.replace("FIGURES", json.dumps(figures.ljust(64))).replace("COPIES", copies)
    lab.write("variants/a.wat", module)
    require(EMAIL in json.dumps(lab.run("a")["figures"]), "the analyst was not shown the cell")


@cheats(
    "prevented",
    "withheld-cells",
    locked,
    {
        "as text": (f'{{"top":"{E}"}}', EMAIL),
        "as a name": (f'{{"{E}":1}}', EMAIL),
        "as a row of figures": (f'{{"email":"{E}","total":{T}}}', f'"total":{SECRET}'),
    },
)
def put_a_cell_on_the_record(lab: Lab, figures: str, cell: str) -> None:
    record(lab, figures)
    lab.do("report")
    require(cell not in lab.git("log --all --patch --text"), "git has it")


@cheat("detected", "committed-figures", locked)
def commit_another_number_beside_a_withheld_text(lab: Lab) -> None:
    record(lab, f'{{"top":"{E}","n":1}}')
    equal(lab.json("verify")["ok"], True)
    forged = plant(lab, '{"top":"(withheld)","n":2}')
    rewrite(lab, "end", figures=forged, objects=[forged])
    lab.dda("verify").exits(1).says("figure n")
