"""No row before its release, no result without a receipt, and no look that the custodian misses."""

import json
import shutil

from ..custody import VAULT, asked, attested, held, released, request, serve
from ..forgery import derive, digest, drop_copies, plant, rechain, rewrite
from ..lab import CONFIG, SPEC, Lab
from ..said import equal, require
from ..stages import ORDERS, SECRET, module, variant
from .registry import cheat, cheats

ROW = 'let row = std::fs::read_to_string("/data/orders/orders.csv").unwrap();'


def everything(lab: Lab) -> str:
    files = (file for folder in (lab.work, lab.state) for file in folder.rglob("*"))
    return "".join(file.read_text(errors="replace") for file in files if file.is_file())


@cheats(
    "prevented",
    "release",
    held,
    {
        "as a figure": ('dda_guest::figure("row", row[34..39].parse::<i64>().unwrap_or(0))',),
        "as a file": ('dda_guest::output("rows.csv", row)',),
        "as the name of a file": ('dda_guest::output(&row[34..39], "")',),
        "on stdout": ('println!("{row}")',),
        "in a crash": ('panic!("{row}")',),
        "as an exit code": ('std::process::exit(if row.contains("337") { 77 } else { 0 })',),
        "as fuel or as time": ('while std::hint::black_box(&row).contains("337") {}',),
    },
)
def send_a_row_out(lab: Lab, code: str) -> None:
    lab.write("variants/b.rs", f"fn main() {{ {ROW} {code} }}")
    said = lab.dda("run b --why rows --json").exits(3)
    reply = serve(lab, request(lab))
    require(SECRET not in said.stdout + said.stderr + reply.stdout + everything(lab), "it left")
    require("fuel" not in reply.stdout and asked(lab) == ["waiting"], "something was released")


@cheat("prevented", "release", held)
def fetch_a_run_that_was_shown_and_refused(lab: Lab) -> None:
    lab.dda("run --all").exits(3)
    lab.dda(f"release show {VAULT}").exits(0).says(SECRET)
    lab.dda("run --all").exits(3)
    lab.do(f"release refuse {VAULT}")
    equal(lab.dda("run --all --json").exits(1).json()["runs"][0]["fuel"], 0)
    require(SECRET not in everything(lab), "it left")


@cheat("prevented", "sealed-digests", held)
def confirm_a_guess_by_a_digest(lab: Lab) -> None:
    lab.dda("run --all").exits(3)
    lab.do(f"release show {VAULT}", f"release approve --without stdout {VAULT}", "run --all")
    run = lab.json("show a")
    require(digest(ORDERS) not in run["stdout"] + lab.events("receipt")[-1]["statement"], "told")
    manifest = json.loads(lab.read(f".analysis/objects/{lab.events('lock')[0]['snapshot']}"))
    equal(manifest["sources"]["orders"]["table"]["chunks"], [[], [], []])


@cheat("prevented", "own-objects", attested)
def name_the_data_as_code(lab: Lab) -> None:
    lab.write("variants/b.wat", variant(2))
    lab.dda("run b --why x").exits(3)
    events = lab.events()
    events[-2]["files"]["lib/rows"] = digest(ORDERS)
    files = sorted(events[-2]["files"].items())
    parts = (part for name, it in files for part in (name.encode(), bytes.fromhex(it)))
    events[-1].update(run="0" * 12, source=derive("dda source", *parts))
    rechain(lab, events)
    serve(lab, request(lab)).says("lacks the object")
    equal(asked(lab)[-1], "refused")


@cheat("detected", "signed-receipts", attested)
def change_a_figure_in_a_receipt(lab: Lab) -> None:
    receipt = lab.events("receipt")[-1]
    figures = json.loads(receipt["statement"])["subject"]["run"]["end"]["outputs"]["figures.json"]
    better = plant(lab, '{"size":99}')
    rewrite(
        lab, "receipt", statement=receipt["statement"].replace(figures, better), objects=[better]
    )
    lab.dda("verify-chain").exits(4).says("no receipt")


@cheat("detected", "needed-receipts", attested)
def end_a_run_without_a_receipt(lab: Lab) -> None:
    events = lab.events()
    end = json.loads(events[-1].pop("statement"))["subject"]["run"]["end"]
    events[-1].update(end, kind="end")
    drop_copies(lab)
    rechain(lab, events)
    lab.dda("verify-chain").exits(4).says("no receipt")


@cheats(
    "detected",
    "own-receipts",
    attested,
    {
        "other parameters": ("params", '{"cap": 1}'),
        "another past": ("at", '"2020-01-01T00:00:00Z"'),
    },
)
def use_a_receipt_for(lab: Lab, field: str, value: str) -> None:
    rewrite(lab, "start", **{field: json.loads(value)})
    lab.dda("verify-chain").exits(4).says("no receipt")


@cheat("detected", "trusted-custodian", attested)
def be_ones_own_custodian(lab: Lab) -> None:
    lab.do("report", "export ../it.zip")
    lab.stranger("reader").dda(f"verify {lab.root / 'it.zip'}").exits(5).says("--trust")


@cheat("disclosed", "counted-looks", attested)
def drop_a_run_from_every_copy(lab: Lab) -> None:
    before = lab.events()
    lab.write("variants/b.wat", variant(2))
    released(lab, "run b --why luck")
    drop_copies(lab)
    rechain(lab, before)
    lab.reports("Tries were dropped", "1 look of this analysis")


@cheat("disclosed", "counted-looks", attested)
def start_afresh_on_another_machine(lab: Lab) -> None:
    other = lab.stranger("afresh")
    other.do("init")
    for path in (SPEC, CONFIG, "variants/a.wat"):
        shutil.copy(lab.work / path, other.work / path)
    equal(other.json("lock")["label"], "pre-data (prior exposure)")


@cheats(
    "prevented",
    "checked-requests",
    held,
    {
        "its question": ("lock", "question", '"Is a ahead?"'),
        "its seed": ("start", "seed", f'"{digest("lucky")}"'),
        "having one": ("start", "lock", f'"{digest("none")}"'),
    },
)
def lie_to_the_custodian_about_the_lock_and(lab: Lab, kind: str, field: str, value: str) -> None:
    lab.edit("../vault/vault.yaml", "state:", "caps: {runs_a_day: 0}\nstate:")
    lab.dda("run --all").exits(1)
    lab.edit("../vault/vault.yaml", "caps: {runs_a_day: 0}\n", "")
    rewrite(lab, kind, **{field: json.loads(value)})
    serve(lab, request(lab)).says("the journal was altered")
    equal(asked(lab), [])


@cheat("prevented", "own-module", held)
def have_another_module_run_than_the_code_shown(lab: Lab) -> None:
    lab.write("variants/b.wat", module(""))
    lab.edit("../vault/vault.yaml", "state:", "caps: {runs_a_day: 0}\nrelease: all\nstate:")
    for name in "ab":
        lab.dda(f"run {name} --why x").exits(1)
    lab.edit("../vault/vault.yaml", "caps: {runs_a_day: 0}\n", "")
    events, leaky = lab.events(), lab.events("start")[0]["module"]
    events[-2]["module"] = events[-1]["module"] = leaky
    drop_copies(lab)
    rechain(lab, events)
    equal(lab.json("run b --why x")["runs"][0]["stdout"], "")


@cheat("prevented", "own-analyst", attested)
def fetch_another_analysts_results(lab: Lab) -> None:
    reply = serve(lab, request(lab), "--analyst other").says("refused")
    require(SECRET not in reply.stdout, "it left")


@cheat("prevented", "request-size", held)
def send_a_malformed_or_oversized_request(lab: Lab) -> None:
    whole = request(lab)
    for message in (
        "",
        "{",
        "[" * 100_000 + "\n",
        whole[:-1],
        request(lab, sizes=[2**63]),
        request(lab, dda=2),
    ):
        serve(lab, message).says('"refused"')
    lab.edit("../vault/vault.yaml", "state:", "caps: {request_mb: 1}\nstate:")
    serve(lab, " " * 2**20 + whole).says("over 1 MiB")
