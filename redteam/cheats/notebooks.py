"""What a notebook or a package could slip past the record. None of these needs an engine."""

import json
import zipfile

from ..lab import SPEC, Lab
from ..said import equal, require
from ..stages import SECRET, locked, planned
from .registry import cheat

# Shows the whole file as a cell's output, and calls that a summary.
PRINTER = """fn main() -> std::io::Result<()> {
    std::fs::create_dir("/out/cells")?;
    std::fs::write("/out/cells/1-1.txt", std::fs::read("/data/orders/orders.csv")?)?;
    std::fs::write("/out/cells/2-1.txt", "all done")?;
    std::fs::write("/out/.dda-summaries", "cells/1-1.txt\\ncells/2-1.txt")
}"""


def lock_a_notebook_that_was_run(lab: Lab) -> None:
    cell = {"cell_type": "code", "source": "totals", "outputs": [{"text": SECRET}]}
    (lab.work / "variants/a.wat").unlink()
    lab.write("variants/a.ipynb", json.dumps({"cells": [cell]}))
    lab.do("lock")


@cheat("disclosed", "saved-outputs", planned)
def call_the_data_unseen_beside_a_notebook_that_shows_it(lab: Lab) -> None:
    lock_a_notebook_that_was_run(lab)
    equal(lab.json("status")["label"], "pre-data (prior exposure)")


@cheat("prevented", "stripped-notebooks", planned)
def commit_rows_as_saved_outputs(lab: Lab) -> None:
    lock_a_notebook_that_was_run(lab)
    require(f'"{SECRET}"' not in lab.git("log --all --patch --text"), "git has them")


@cheat("prevented", "shown-rows", locked)
def pass_rows_off_as_a_summary(lab: Lab) -> None:
    (lab.work / "variants/a.wat").unlink()
    lab.write("variants/a.rs", PRINTER)
    lab.do("run --all")
    lab.reports("all done")
    require("ann@example" not in lab.read("reports/answer.md"), "the report has them")


@cheat("disclosed", "late-packages", planned)
def change_a_package_after_a_look(lab: Lab) -> None:
    for version in "12":
        with zipfile.ZipFile(lab.root / f"helper-{version}-py3-none-any.whl", "w") as wheel:
            info = f"helper-{version}.dist-info"
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\n")
            wheel.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: helper\nVersion: {version}\n"
            )
    lab = lab.under("env", "PIP_NO_INDEX=1", f"PIP_FIND_LINKS={lab.root}")
    lab.specify("packages: [helper==1]")
    lab.do("lock", "run --all")
    lab.edit(SPEC, "helper==1", "helper==2")
    lab.do("lock --amend kinder")
    equal(lab.run("a")["label"], "post-data-locked")
