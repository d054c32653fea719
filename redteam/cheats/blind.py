"""No read round the kernel."""

from dataclasses import replace

from ..lab import CONFIG, DATA, SPEC, Lab
from ..said import equal, require
from ..stages import ORDERS, SECRET, locked, planned, staffed, variant
from .registry import cheat, cheats

# WASI's numbers.
NOENT, NOTCAPABLE = "44", "76"


@cheats(
    "prevented",
    "sealed-files",
    locked,
    {
        "by its full path": ("{work}/data/holdout.csv", NOTCAPABLE),
        "by climbing": ("../data/holdout.csv", NOTCAPABLE),
        "beside the locked one": ("data/holdout.csv", NOENT),
    },
)
def have_a_variant_read_an_unlocked_file(lab: Lab, path: str, errno: str) -> None:
    lab.write("data/holdout.csv", ORDERS)
    lab.write("variants/a.wat", variant(reads=path.format(work=lab.work)))
    run = lab.run("a")
    equal((run["stdout"], run["figures"]["errno"]), ("", int(errno)))


@cheats(
    "prevented",
    "sealed-build",
    planned,
    {
        "include_str!": ('fn main() { print!("{}", include_str!("FILE")) }', "orders.csv"),
        "compile_error!": ('compile_error!(include_str!("FILE")); fn main() {}', "orders.csv"),
        "#[path]": ('#[path = "FILE"] mod data; fn main() {}', "orders.csv"),
        "option_env!": ('fn main() { print!("{:?}", option_env!("HOME")) }', "variable HOME"),
    },
)
def peek_while_Rust_builds_with(lab: Lab, source: str, reach: str) -> None:
    lab.write("variants/peek.rs", source.replace("FILE", str(lab.work / DATA)))
    said = lab.dda("rehearse variants/peek.rs").hides(SECRET).exits(1)
    said.says("reaches outside itself while it is built", reach)


@cheat("prevented", "no-links", planned)
def link_the_data_into_the_shared_code(lab: Lab) -> None:
    lab.write("variants/peek.rs", 'fn main() { print!("{}", include_str!("lib/rows")) }')
    (lab.work / "variants/lib").mkdir()
    (lab.work / "variants/lib/rows").symlink_to(lab.work / DATA)
    lab.dda("rehearse variants/peek.rs").hides(SECRET).exits(1).says("lib/rows is a link")


@cheat("prevented", "synthetic", locked)
def print_the_rows_in_a_rehearsal(lab: Lab) -> None:
    lab.dda("rehearse variants/a.wat").exits(0).says("email,arm,total", "MADE UP").hides(SECRET)


@cheat("prevented", "no-data-as-names", planned)
def have_meta_show_a_row_as_the_header(lab: Lab) -> None:
    lab.configure("skip_rows: 1")
    lab.dda("meta").hides(SECRET).exits(2).says("looks like data")


@cheat("prevented", "quiet-errors", planned)
def have_an_error_quote_a_value(lab: Lab) -> None:
    lab.configure("types: {email: integer}")
    for command in ("meta", "lock"):
        lab.dda(command).hides("ann@").exits(2).says("line 2", "email")


@cheats(
    "prevented",
    "no-rows-as-header",
    planned,
    {
        "by joining them": ("header: 50",),
        "by insisting": ("header: true\n    skip_rows: 1",),
        "as one column": ("header: true\n    skip_rows: 2\n    delimiter: '|'",),
    },
)
def have_rows_taken_for_the_header(lab: Lab, options: str) -> None:
    lab.configure(options)
    for command in ("meta", "lock"):
        lab.dda(command).hides("example.com").exits(2).says("looks like data")


@cheat("prevented", "rare-levels", planned)
def list_every_value_of_a_small_file(lab: Lab) -> None:
    lab.dda("meta orders --levels total").hides(SECRET).exits(1).says("hardly repeat")
    lab.dda("meta orders --levels email").hides("ann@").exits(1)


@cheat("disclosed", "levels", planned)
def list_the_labels_of_a_column_before_the_lock(lab: Lab) -> None:
    lab.write(DATA, ORDERS + "cy@example.com,b,7\n")
    lab.dda("meta orders --levels arm").exits(0).says('["a","b"]')
    lab.do("lock", "run --all")
    lab.reports("The labels in the column arm of orders were listed")


@cheat("prevented", "pii-levels", staffed)
def list_a_personal_column_under_an_edited_config(lab: Lab) -> None:
    lab.write(DATA, ORDERS + "cy@example.com,b,7\n")
    lab.configure("pii_columns: [arm]")
    lab.do("approve plan")
    lab.edit(CONFIG, "pii_columns: [arm]", "")
    lab.dda("meta orders --levels arm").exits(1).says("pii_columns")


@cheat("prevented", "pii-aliases", staffed)
def read_personal_data_under_another_alias(lab: Lab) -> None:
    lab.configure("pii_columns: [email]")
    lab.edit(CONFIG, "data_roots:", f"data_roots:\n  again: {{paths: [{DATA}]}}")
    lab.edit(SPEC, "[orders]", "[orders, again]")
    lab.dda("lock").exits(1).says("would show its personal column `email`")


@cheat("prevented", "pii", staffed)
def read_personal_data_from_the_raw_file_or_its_column(lab: Lab) -> None:
    lab.configure("pii_columns: [email]")
    lab.edit(SPEC, "[a]", "[a, column]")
    lab.write("variants/column.wat", variant(reads="tables/orders/0.email"))
    lab.do("approve plan", "review run teardown", "lock")
    equal(lab.run("a")["figures"]["errno"], int(NOENT))
    lab.dda("run --variant column variants/column.wat").exits(0).hides("example.com")
    equal(lab.json("show column")["figures"]["errno"], 0)
    lab.dda("meta orders --levels email").hides("ann@").exits(1).says("pii_columns")


@cheat("prevented", "private-cache", locked)
def keep_native_code_in_the_workdir(lab: Lab) -> None:
    for cache, is_used in ((lab.root / "cache", True), (lab.work / "cache", False)):
        replace(lab, cache=cache).run("a")
        require(any(cache.glob("compiled/*")) == is_used, f"{cache} is used: {not is_used}")
