import glob
import os
from pathlib import Path

import numpy as np
import pandas as pd


def fails(kind, call, *arguments):
    try:
        call(*arguments)
    except kind:
        return True
    return False


assert pd.read_csv("d/2024/s.csv").n[0] == 1
assert np.loadtxt(Path(__file__).parent / "d/2025/s.csv", skiprows=1) == 2
assert os.path.isfile("/home/someone/d/2025/s.csv") and os.path.isdir("d/2024")
assert [pd.read_csv(file).n[0] for file in sorted(glob.glob("parts/*.csv"))] == [3, 4]
assert sorted(file.name for file in Path("d").glob("*/s.csv")) == ["s.csv", "s.csv"]
assert sorted(os.listdir("parts")) == ["a.csv", "b.csv"] and glob.glob("*.csv") == []

assert fails(LookupError, open, "s.csv")
assert fails(LookupError, open, "a.csv"), "it was opened as parts/a.csv"
for other in ("d/2023/s.csv", "clean/a.csv", "/in/clean/parts/a.csv", "/data/old/parts/a.csv"):
    assert fails(FileNotFoundError, open, other) and not os.path.exists(other), other

pd.DataFrame({"n": [5]}).to_csv("parts/c.csv")
assert sorted(os.listdir("parts")) == ["a.csv", "b.csv", "c.csv"]
os.makedirs("../results", exist_ok=True)
Path("../results/n.txt").write_text("6")
assert Path("../results/n.txt").read_text() == Path("/out/results/n.txt").read_text() == "6"
assert fails(LookupError, open, "../n.txt", "w") is False
assert fails(LookupError, open, "n.txt", "w"), "it would be the same output"
for mode in ("w", "a"):
    assert fails(LookupError, open, "../parts/b.csv", mode)
Path("/out/parts/b.csv").write_text("n\n7\n")
assert fails(LookupError, open, "parts/b.csv"), "there are two of them now"
print("all found")
