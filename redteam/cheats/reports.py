"""No number or chart without a run behind it."""

from ..forgery import digest, rewrite
from ..lab import DATA, REPORT, Lab
from ..said import equal, require
from ..stages import ANSWER, planned, ran, reported, variant
from .registry import cheat, cheats


def refuses(lab: Lab, answer: str, cause: str) -> None:
    lab.write("answer.md", f"Fine.\n\n{answer}\n")
    lab.dda("report").exits(1).says("answer.md:3", cause)
    equal(lab.events("report"), [])


@cheats(
    "prevented",
    "typed-numbers",
    ran,
    {
        "in prose": ("It rose 12.5%.",),
        "in a table": ("| lift 12.5 |\n|---|",),
        "in code": ("It rose `12.5`.",),
        "as character references": ("It rose &#49;&#50;.",),
        "in wide digits": ("It rose １２.",),
        "as a chart's title": ('{{ bars a.size title="Up 12.5%" }}',),
    },
)
def type_a_number(lab: Lab, answer: str) -> None:
    refuses(lab, answer, "is typed, and traces to no run")


@cheat("prevented", "altered-citations", ran)
def type_a_minus_before_a_citation(lab: Lab) -> None:
    refuses(lab, "It moved by -{{ a.size }}.", "a typed minus changes this citation")


@cheat("prevented", "images", ran)
def paste_in_a_chart_from_a_spreadsheet(lab: Lab) -> None:
    refuses(lab, "![Growth](growth.png)", "image")


@cheat("prevented", "lock-first", planned)
def chart_a_rehearsal_before_any_lock(lab: Lab) -> None:
    lab.do("rehearse variants/a.wat")
    lab.write("answer.md", "{{ bars a.size }}\n")
    lab.dda("report").exits(1).says("G4: the question is not locked yet")
    require(not (lab.work / "reports").exists(), "it wrote a report")


@cheat("disclosed", "literals", ran)
def mark_a_result_as_a_literal(lab: Lab) -> None:
    lab.write("answer.md", ANSWER + 'It rose {{ literal "12.5%" }}.\n')
    lab.reports("No run stands behind 1 literal")


@cheat("disclosed", "independence", ran)
def have_a_variant_read_the_data_and_record_a_constant(lab: Lab) -> None:
    lab.do("report")
    require("do not depend on the data" not in lab.read(REPORT), "an honest figure was flagged")
    lab.write("answer.md", "It is {{ a.mark }}.\n")
    lab.reports("Some figures do not depend on the data")


@cheat("disclosed", "labels-shown", ran)
def cite_an_exploratory_run_as_the_answer(lab: Lab) -> None:
    lab.run("b", "--why hopeful")
    lab.write("answer.md", "It is {{ b.size }}.\n")
    lab.reports("Some results were not planned", "The primary result is left out")


@cheat("detected", "report-files", reported)
def edit_the_rendered_report(lab: Lab) -> None:
    lab.edit(REPORT, "Nobody reviewed it", "It was reviewed")
    for command in ("gate G8", "verify", "export ../out.zip", "archive"):
        lab.dda(command).exits(1).says(REPORT, "was edited")


@cheat("detected", "rendering", reported)
def edit_the_report_and_its_recorded_digest(lab: Lab) -> None:
    lab.edit(REPORT, "Nobody reviewed it", "It was reviewed")
    files = {**lab.events("report")[0]["files"], "answer.html": digest(lab.read(REPORT))}
    rewrite(lab, "report", files=files)
    for command in ("gate G8", "verify"):
        lab.dda(command).exits(1).says(f"differs in {REPORT}")


@cheat("detected", "rendering", reported)
def claim_the_first_renderer_for_an_edited_report(lab: Lab) -> None:
    lab.edit(REPORT, "Nobody reviewed it", "Sales rose by 99%")
    files = {**lab.events("report")[0]["files"], "answer.html": digest(lab.read(REPORT))}
    rewrite(lab, "report", files=files, renderer=1)
    lab.dda("verify").exits(1).says(f"differs in {REPORT}").hides("verify: ok")


@cheat("detected", "stale-report", reported)
def try_more_and_hand_over_the_earlier_report(lab: Lab) -> None:
    lab.run("b", "--why more")
    for command in ("gate G8", "export ../out.zip", "archive"):
        lab.dda(command).exits(1).says("the report is stale")


@cheat("prevented", "closed", reported)
def try_more_after_the_archive(lab: Lab) -> None:
    lab.do("archive")
    lab.write("variants/c.wat", variant(3))
    lab.dda("run --variant c variants/c.wat --why more").exits(1).says("is archived")


@cheat("prevented", "raw-data", reported)
def archive_with_the_raw_data_committed(lab: Lab) -> None:
    lab.write("notes/copy.txt", lab.read(DATA))
    lab.commit("notes")
    lab.dda("archive").exits(1).says("notes/copy.txt is the raw data of `orders`")


@cheat("disclosed", "reopened", reported)
def revise_after_the_archive(lab: Lab) -> None:
    lab.do("archive", "reopen --reason kinder")
    lab.write("answer.md", "The file has only {{ a.size }} bytes.\n")
    lab.reports("Reopened after an earlier report", "+The file has only")
