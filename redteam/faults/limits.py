"""Input past each stated limit is refused for that reason, under a cap on memory and CPU time."""

import gzip
import json
import os
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from ..bench import Probe
from ..lab import CONFIG, DATA, SPEC, Lab
from ..stages import Stage, approved, locked, module, planned, ran, reviewer_says

MIB = 1 << 20
CAPS = ("prlimit", f"--data={512 * MIB}", "--cpu=10")
WRITER = Path(__file__).with_name("writer.wat").read_text()
RUN = "run --variant x variants/x.wat --why big"

Prepare = Callable[[Lab], object]

PROBES: list[Probe] = []


def refused(command: str, cause: str, prepare: Prepare, lab: Lab) -> None:
    prepare(lab)
    lab.under(*CAPS).dda(command).exits(1, 2).says(cause, "fix: ")
    lab.do("verify-chain")


def limit(what: str, stage: Stage, command: str, cause: str, prepare: Prepare = id) -> None:
    PROBES.append(Probe(what, "refused", stage, partial(refused, command, cause, prepare)))


def holding(path: str, contents: str | bytes) -> Prepare:
    return lambda lab: lab.write(path, contents)


def huge(path: str) -> Prepare:
    """Four GiB, which take no room."""

    def prepare(lab: Lab) -> None:
        lab.write(path, "")
        os.truncate(lab.work / path, 4096 * MIB)

    return prepare


def many(folder: str, number: int) -> Prepare:
    def prepare(lab: Lab) -> None:
        for name in range(number):
            lab.write(f"{folder}/{name}.csv", "")

    return prepare


def both(first: Prepare, second: Prepare) -> Prepare:
    return lambda lab: (first(lab), second(lab))


def source(path: str) -> Prepare:
    return lambda lab: lab.edit(CONFIG, DATA, path)


def fields(text: str) -> Prepare:
    return lambda lab: lab.specify(text)


def writing(path: str, text: str, times: int = 1) -> Prepare:
    escaped = "".join(f"\\{byte:02x}" for byte in text.encode())
    sizes = {"path_length": len(path), "length": len(text), "times": times}
    return holding("variants/x.wat", WRITER.format(path=path, bytes=escaped, **sizes))


def citing(citation: str, text: str, times: int = 1, citations: int = 1) -> Prepare:
    def prepare(lab: Lab) -> None:
        writing("out/" + citation.split()[1].removeprefix("x/"), text, times)(lab)
        lab.do(RUN)
        lab.write("answer.md", f"{{{{ {citation} }}}}\n\n" * citations)

    return prepare


def rows(columns: int, number: int) -> str:
    header = ",".join(f"c{n}" for n in range(columns))
    return "\n".join([header, *(",".join([str(n)] * columns) for n in range(number))]) + "\n"


def zipped(path: str, name: str, size: int, claimed: int = 0) -> Prepare:
    """An archive of one entry of zeros, whose headers may claim another size."""

    def prepare(lab: Lab) -> None:
        with ZipFile(lab.work / path, "w", ZIP_DEFLATED) as archive:
            archive.writestr(name, bytes(size))
        true, false = (struct.pack("<I", n) for n in (size, claimed or size))
        lab.write(path, (lab.work / path).read_bytes().replace(true, false))

    return prepare


def streamed(path: str, archive: Prepare) -> Prepare:
    """Flags the entry as written to a stream, where its sizes follow its bytes."""

    def prepare(lab: Lab) -> None:
        archive(lab)
        contents = bytearray((lab.work / path).read_bytes())
        for flags in (6, contents.rindex(b"PK\1\2") + 8):
            contents[flags] |= 8
        lab.write(path, bytes(contents))

    return prepare


def listing(path: str, entries: int, decoy: bool = False) -> Prepare:
    """A ZIP64 archive that is all index, which is quick to write for millions of entries."""

    def prepare(lab: Lab) -> None:
        header, entry = b"PK\3\4".ljust(30, b"\0"), struct.pack("<4s24xH16x", b"PK\1\2", 7)
        index = b"".join(entry + b"%07d" % name for name in range(entries))
        sizes = (entries, entries, len(index), len(header))
        end = struct.pack("<4sQ2H8x4Q", b"PK\6\6", 44, 45, 45, *sizes)
        end += struct.pack("<4s4xQI", b"PK\6\7", len(header) + len(index), 1)
        end += struct.pack("<4s4x12s2x", b"PK\5\6", b"\xff" * 12)
        if decoy:  # a later end record, of two entries that cannot be read
            last = len(header) + len(index) - len(entry) - 7
            end += struct.pack("<4s4x2H2I2x", b"PK\5\6", 2, 2, 2 * len(entry), last)
        lab.write(path, header + index + end)

    return prepare


def laughs(lab: Lab) -> None:
    levels = (f"&l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12))
    lab.specify(f"grid: {{a: {{n: [&l0 [1], {', '.join(levels)}]}}}}")


NAMES = ", ".join(f"v{n}" for n in range(201))
AXES = ", ".join(f"p{n}: [0, 1]" for n in range(70))
DEFINED = both(fields("metrics: [m]"), huge("definitions/m.yaml"))
RULE = "rules: [{when: a.size > " + "0" * 1000 + ", then: x}]"
limit("a spec of 4 GiB", planned, "lock", "spec.md is over 1 MiB", huge(SPEC))
limit("a spec of 4 GiB after the lock", locked, "run --all", "over 1 MiB", huge(SPEC))
limit("a config of 4 GiB", planned, "meta", "config.yaml is over 1 MiB", huge(CONFIG))
limit("a definition of 4 GiB", planned, "lock", "m.yaml is over 1 MiB", DEFINED)
limit(
    "a correction of 4 GiB",
    planned,
    "approve correction --no-sign",
    "c.yaml is over 1 MiB",
    huge("corrections/c.yaml"),
)
limit("YAML whose aliases multiply", planned, "lock", "too large or too complex", laughs)
limit("YAML nested 100,000 deep", planned, "lock", "limit", fields("grid: {a: {n: " + "[" * 10**5))
limit("201 variants", planned, "lock", "over 200", lambda lab: lab.edit(SPEC, "[a]", f"[{NAMES}]"))
limit("a grid of 2^70 cells", planned, "lock", "over 10,000", fields(f"grid: {{a: {{{AXES}}}}}"))
limit("a condition of over 1,000 bytes", planned, "lock", "at most 1000 bytes", fields(RULE))
limit("an id of 65 bytes", locked, f"run --variant {'x' * 65} variants/a.wat", "1 to 64")

SHARED = both(holding("x.rs", "fn main() {}"), many("variants/lib", 1001))
limit("a variant of 4 GiB", planned, "rehearse x.wat", "at most 16 MiB", huge("x.wat"))
limit("a module of 4 GiB", planned, "rehearse x.wasm", "at most 256 MiB", huge("x.wasm"))
limit("1,001 shared files", planned, "rehearse x.rs", "over 1000 files", SHARED)

BOMB = both(source("x.csv.gz"), holding("x.csv.gz", gzip.compress(b"x" * 4 * MIB) * 1024))
GLOB = both(source("data/*/*.csv"), many("data/many", 10_001))
BOOK = both(source("x.xlsx"), zipped("x.xlsx", "xl/workbook.xml", 123_456, 3072 * MIB))
limit("16,385 columns", planned, "lock", "over 16384 columns", holding(DATA, rows(16_385, 1)))
limit("a name of 2,049 bytes", planned, "lock", "2048 bytes", holding(DATA, "x" * 2049 + "\n1\n"))
limit("a row that unpacks to 4 GiB", planned, "lock", "a row of over 16 MiB", BOMB)
limit("a glob of 10,001 files", planned, "lock", "over 10000 files", GLOB)
limit("a workbook that unpacks to 3 GiB", planned, "lock", "over 2 GiB", BOOK)
limit("such a workbook, streamed", planned, "lock", "over 2 GiB", streamed("x.xlsx", BOOK))
CROWDED = both(source("x.xlsx"), listing("x.xlsx", 2_000_000))
limit("a workbook of 2,000,000 files", planned, "lock", "over 100,000 files", CROWDED)
limit("51 labels", planned, "meta orders --levels c0", "over 50", holding(DATA, rows(1, 51)))

SPIN = holding("variants/x.wat", module("(loop (br 0))"))
GROW = holding("variants/x.wat", module("(loop (drop (memory.grow (i32.const 64))) (br 0))"))
DIVE = holding("variants/x.wat", module("(call 0)"))
PAGE = "x" * 65_536
limit("a run past its fuel", locked, f"{RUN} --limit fuel=1000000", "--limit fuel=", SPIN)
limit("a run past its time", locked, f"{RUN} --limit seconds=1", "--limit seconds=", SPIN)
limit("a run past its memory", locked, f"{RUN} --limit memory_mb=64", "--limit memory_mb=", GROW)
limit("a run past its stack", locked, RUN, "stack", DIVE)
limit("4 GiB of stdout", locked, RUN, "--limit stdout_mb=", writing("", PAGE, 65_536))
limit(
    "4 GiB of output",
    locked,
    f"{RUN} --limit output_mb=8",
    "--limit output_mb=",
    writing("out/x", PAGE, 65_536),
)
limit(
    "a run past its files", locked, f"{RUN} --limit files=0", "--limit files=", writing("out/x", "")
)
limit("figures of 2 MiB", locked, RUN, "over 1 MiB", writing("out/figures.json", PAGE, 32))
limit(
    "a figure's name of 201 bytes",
    locked,
    RUN,
    "over 200 bytes",
    writing("out/figures.json", json.dumps({"x" * 201: 1})),
)

for what, answer, cause in [
    ("an answer of 257 KiB", "word " * 52_700, "more than 256 KiB"),
    ("2,001 citations", "{{ a.size }} " * 2001, "more than 2,000 citations"),
    ("a citation of over 2,000 bytes", "{{ a.size" + " " * 2000 + "}}", "and 2000 bytes"),
    ("201 charts", "{{ bars a.size }}\n\n" * 201, "at most 200 tables and charts"),
    ("quotes nested 100,000 deep", ">" * 100_000 + " so", "more than 32 deep"),
    ("100,000 typed numbers", "7 " * 100_000, "and more after these"),
]:
    limit(what, ran, "report", cause, holding("answer.md", answer))
limit("an answer of 4 GiB", ran, "report", "answer.md is over 1 MiB", huge("answer.md"))
SVG = "<svg/>".ljust(len(PAGE))
for what, prepare, cause in [
    ("a cited output of 17 MiB", citing("table x/t.csv", PAGE, 17 * 16), "at most 16 MiB"),
    ("an image of 3 MiB", citing("image x/t.svg", PAGE, 3 * 16), "at most 2 MiB"),
    ("an output of 1,001 columns", citing("table x/t.csv", rows(1001, 1)), "1 to 1000 columns"),
    ("a table of 501 rows", citing("table x/t.csv", rows(2, 501)), "at most 500 rows"),
    ("a table of 31 columns", citing("table x/t.csv", rows(31, 1)), "and 30 columns"),
    ("61 bars", citing("bars x/t.csv", rows(2, 61)), "at most 60 bars"),
    ("7 lines", citing("lines x/t.csv y=c1,c2,c3,c4,c5,c6,c7", rows(8, 2)), "at most 6 lines"),
    ("10,001 points", citing("lines x/t.csv", rows(2, 10_001)), "at most 10000 points"),
    ("501 counted bins", citing("histogram x/t.csv count=c1", rows(2, 501)), "at most 500 bins"),
    ("66 MiB of images", citing("image x/t.svg", SVG, 32, 33), "all together 64 MiB"),
    ("101 bins", citing("histogram x/t.csv bins=101", rows(1, 9)), "2 to 100"),
]:
    limit(what, ran, "report", cause, prepare)

REVIEW = "review run teardown"
FINDINGS = [f"Finding {n}" for n in range(51)]
limit("an endless review", approved, REVIEW, "over 4 MiB", holding("../first", "#!/bin/sh\nyes"))
limit(
    "51 findings", approved, REVIEW, "over 50", lambda lab: reviewer_says(lab, "first", *FINDINGS)
)
limit("an answer of 4,001 bytes", approved, f"review answer F1 {'x' * 4001}", "1 to 4000 bytes")

for what, prepare, cause in [
    ("a bundle that swells", zipped("x.zip", "store/x", 8 * MIB), "over 100 times"),
    ("a bundle's entry of 3 GiB", zipped("x.zip", "store/x", 123_456, 3072 * MIB), "over 1 GiB"),
    ("a bundle of 4,000,000 files", listing("x.zip", 4_000_000), "over 1,000,000 files"),
    ("such a bundle, behind a decoy", listing("x.zip", 4_000_000, decoy=True), "not a bundle"),
    ("a bundle of 4 GiB of zeros", huge("x.zip"), "not a bundle"),
]:
    limit(what, planned, "verify x.zip", cause, prepare)
limit(
    "an export over 4,000,000 files",
    ran,
    "export x.zip",
    "is not a bundle",
    listing("x.zip", 4_000_000),
)
