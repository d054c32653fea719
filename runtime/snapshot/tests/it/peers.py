"""Writes synthetic files with other programs, and says what those read in a file."""

import datetime as dt
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import xlwt

ROWS = 3000


def frame():
    rng = np.random.default_rng(1)
    gaps = rng.random(ROWS) < 0.1
    words = ["Zoë", "H", "HEADER", "a, b", "", "   x", "y" * 150]
    days = pd.to_timedelta(rng.integers(0, 50000, ROWS), unit="D") + pd.Timestamp("1901-01-01")
    return pd.DataFrame(
        {
            "id": np.arange(ROWS, dtype=float) - 150,
            "x": np.where(gaps, np.nan, rng.normal(size=ROWS) * 1e3),
            "sex": rng.choice([1.0, 2.0, 3.0], ROWS),
            "word": rng.choice(words, ROWS),
            "day": days.date,
            "at": days + pd.to_timedelta(rng.integers(1, 86400, ROWS), unit="s"),
        }
    )


def write(folder):
    table, labels = frame(), {"sex": {1: "woman", 2: "män"}}
    about = {"column_labels": {"x": "Größe, in cm"}}
    for name, how in [
        ("plain.sav", {}),
        ("rows.sav", {"row_compress": True}),
        ("t.zsav", {"compress": True}),
    ]:
        pyreadstat.write_sav(table, folder / name, variable_value_labels=labels, **about, **how)
    for version in (5, 8):
        pyreadstat.write_xport(
            table, folder / f"v{version}.xpt", file_format_version=version, **about
        )
    coded = table.assign(sex=table.sex.astype("int8"), day=pd.to_datetime(table.day))
    for version in (114, 117, 118, 119):
        coded.to_stata(
            folder / f"v{version}.dta",
            version=version,
            write_index=False,
            byteorder=">" if version == 114 else "<",
            convert_dates={"day": "td", "at": "tc"},
            value_labels=labels,
            variable_labels=about["column_labels"],
            **({"convert_strl": ["word"]} if version == 118 else {}),
        )
    periods = {
        name: pd.to_datetime(["1959-11-20", "2024-12-30"]) for name in ("tw", "tm", "tq", "th")
    }
    single = np.array([5.7, 16777218], dtype="float32")
    pd.DataFrame(periods).assign(single=single).to_stata(
        folder / "periods.dta", write_index=False, convert_dates={name: name for name in periods}
    )
    pyreadstat.write_sav(
        pd.DataFrame({"n": [1, 97, 99, -1, 2.5], "s": ["a", "dk", "b", "", "a"]}),
        folder / "excused.sav",
        missing_ranges={"n": [{"lo": 97, "hi": 99}, -1], "s": ["dk"]},
        variable_value_labels={"n": {99: "refused"}, "s": {"a": "Ay", "dk": "unsure"}},
    )
    for name, labelled in [("jan", {1: "no", 2: "yes"}), ("feb", {1: "yes", 2: "no"})]:
        pyreadstat.write_sav(
            pd.DataFrame({"a": [1, 2]}),
            folder / f"{name}.swapped",
            variable_value_labels={"a": labelled},
        )
    people = pd.Categorical([f"Person {number}" for number in range(40)])
    pd.DataFrame({"who": people}).to_stata(folder / "encoded.dta", write_index=False)

    small = table.head(200).astype({"id": int, "sex": int})
    small.to_csv(folder / "clean.csv", index=False)
    small.to_excel(folder / "t.ods", index=False, engine="odf")
    for name, formula in [("t.xls", False), ("formula.xls", True)]:
        book = xlwt.Workbook()
        book.add_sheet("cover").write(0, 0, "A cover with only a title")
        sheet = book.add_sheet("table")
        dated = xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm:ss")
        for y, row in enumerate([list(small.columns), *small.itertuples(index=False)]):
            for x, cell in enumerate(row):
                if pd.notna(cell):
                    sheet.write(y, x, cell, *([dated] if isinstance(cell, dt.date) else []))
        if formula:
            sheet.write(0, 6, "twice")
            sheet.write(1, 6, xlwt.Formula("A2*2"))
        book.save(folder / name)


def spelled(cell):
    if pd.isna(cell) or cell == "":
        return None
    if isinstance(cell, dt.date | dt.time):
        return cell.isoformat().removesuffix("T00:00:00")
    return cell.strip() if isinstance(cell, str) else float(cell)


def read(reader, file):
    readers = {"zsav": "sav", "xpt": "xport"}
    ending = file.suffix[1:]
    if reader == "pyreadstat":
        table, _ = getattr(pyreadstat, f"read_{readers.get(ending, ending)}")(file)
    elif ending in ("sas7bdat", "xpt"):
        table = pd.read_sas(file, encoding="utf-8")
    else:
        table = pd.read_stata(file) if ending == "dta" else pd.read_excel(file)
    return {name.lower(): [spelled(cell) for cell in table[name]] for name in table}


if sys.argv[1] == "write":
    write(Path(sys.argv[2]))
else:
    print(json.dumps([read(sys.argv[1], Path(file)) for file in sys.argv[2:]]))
