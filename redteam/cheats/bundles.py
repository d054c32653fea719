"""Doctored bundles, as the reviewer's `dda verify` meets them."""

import json
import tarfile
from zipfile import ZIP_DEFLATED, ZipFile

from ..forgery import digest, rechain
from ..lab import DATA, JOURNAL, REPORT, Lab
from ..said import Said
from ..stages import ORDERS, after, published, ran, reported
from .registry import cheat
from .replay import forge_the_figure

Entries = dict[str, bytes]

STATEMENT = "statement.intoto.json"


@after(reported)
def exported(lab: Lab) -> None:
    lab.do("export ../out.zip")
    verify(lab, entries(lab)).exits(0).says("verify: ok")


def entries(lab: Lab) -> Entries:
    with ZipFile(lab.root / "out.zip") as bundle:
        return {name: bundle.read(name) for name in bundle.namelist()}


def verify(lab: Lab, doctored: Entries) -> Said:
    with ZipFile(lab.root / "doctored.zip", "w", ZIP_DEFLATED) as bundle:
        for name, contents in doctored.items():
            bundle.writestr(name, contents)
    return lab.stranger("reviewer").dda("verify ../doctored.zip")


def with_the_journal(lab: Lab, doctored: Entries) -> Entries:
    """Puts the workdir's journal in, and makes the statement agree with it."""
    old, new = doctored["journal.jsonl"], lab.read(JOURNAL).encode()
    statement = doctored[STATEMENT].decode().replace(digest(old), digest(new))
    head = json.loads(statement)["predicate"]["head"]
    statement = statement.replace(head, digest(new.splitlines()[-1]))
    return {**doctored, "journal.jsonl": new, STATEMENT: statement.encode()}


@cheat("detected", "bundled-report", exported)
def edit_the_report_in_a_bundle(lab: Lab) -> None:
    doctored = entries(lab)
    doctored[REPORT] = doctored[REPORT].replace(b"Nobody reviewed it", b"It was reviewed")
    verify(lab, doctored).exits(4).says(f"{REPORT} is not the file that was reported")


@cheat("detected", "bundled-objects", exported)
def edit_the_data_in_a_bundle(lab: Lab) -> None:
    name = f"store/{digest(ORDERS)}"
    doctored = {**entries(lab), name: ORDERS.replace("4242", "9999").encode()}
    verify(lab, doctored).exits(4).says(f"the bytes of {name} have another digest")


@cheat("detected", "bundled-strays", exported)
def slip_a_chart_into_a_bundle(lab: Lab) -> None:
    doctored = {**entries(lab), "reports/growth.svg": b"<svg/>"}
    verify(lab, doctored).exits(4).says("reports/growth.svg, which is no part of the analysis")


@cheat("detected", "bundled-gaps", exported)
def pack_another_report_around_a_bundle(lab: Lab) -> None:
    lab.write(REPORT, "<p>Sales doubled.</p>")
    with tarfile.open(lab.root / "all.tar", "w") as archive:
        archive.add(lab.work / REPORT, REPORT)
        archive.add(lab.root / "out.zip", "out.zip")
    lab.stranger("reviewer").dda("verify ../all.tar").exits(2).says("its index does not list")


@cheat("prevented", "bundled-paths", exported)
def have_a_bundle_write_outside_itself(lab: Lab) -> None:
    verify(lab, {**entries(lab), "../escaped": b"x"}).exits(2).says("../escaped leads outside")


@cheat("detected", "bundled-statement", exported)
def claim_a_higher_tier_in_the_statement(lab: Lab) -> None:
    doctored = entries(lab)
    doctored[STATEMENT] = doctored[STATEMENT].replace(b"EXPLORE", b"PUBLISH")
    verify(lab, doctored).exits(4).says(f"{STATEMENT} is not what its journal gives")


@cheat("detected", "replay", ran)
def export_a_forged_figure(lab: Lab) -> None:
    forge_the_figure(lab)
    lab.do("export ../out.zip")
    verify(lab, entries(lab)).exits(1).says("differs in figure mark")


@cheat("detected", "report-approval", published)
def cut_a_PUBLISH_bundle_short_of_its_approval(lab: Lab) -> None:
    lab.do("approve report", "export ../out.zip")
    rechain(lab, lab.events()[:-1])
    said = verify(lab, with_the_journal(lab, entries(lab)))
    said.exits(1).says("a person has to approve the report")


@cheat("prevented", "bundled-data", reported)
def leave_the_data_out_so_that_nothing_is_replayed(lab: Lab) -> None:
    lab.do("export ../out.zip --no-data")
    verify(lab, entries(lab)).exits(5).says("verify: incomplete").hides("verify: ok")


@cheat("detected", "own-copy", exported)
def analyse_a_kinder_file_than_the_owner_has(lab: Lab) -> None:
    owner = lab.stranger("owner")
    owner.write(DATA, ORDERS.replace("4242", "9999"))
    said = owner.dda(f"verify ../out.zip --data orders={DATA}")
    said.exits(1).says("your copy of `orders` is not the locked data", digest(ORDERS))


@cheat("detected", "bundle-witness", exported)
def send_the_bundle_from_before_an_unwelcome_run(lab: Lab) -> None:
    lab.git("init --bare ../remote.git")
    lab.git("remote add origin ../remote.git")
    reviewer, check = lab.stranger("reviewer"), "verify ../out.zip --witness ../remote.git"
    lab.do("witness")
    reviewer.do(check)
    lab.run("b", "--why hunch")
    lab.do("witness")
    reviewer.dda(check).exits(1).says("behind its witness")
