"""From a file and a notebook to a bundle, against running the notebook in Jupyter."""

import json
import os
import sys
from collections.abc import Callable

from .analysis import Bench
from .measure import Cost, best_of, measure, show

ROWS = 445
READ = "import pandas as pd\ndf = pd.read_csv('nsw.csv')"
ESTIMATE = "means = df.groupby('treat').re78.mean()\nprint(means[1] - means[0])"
FIT = "import statsmodels.formula.api as smf\nsmf.ols('re78 ~ treat + age', df).fit().summary()"
NOTEBOOKS = {
    "pandas alone": [READ, ESTIMATE],
    "with a regression and a chart": [READ, ESTIMATE, FIT, "means.plot.bar()"],
}
INIT = "init study --data nsw.csv --code analysis.ipynb --question Helped? --seen none"


def three_commands(bench: Bench) -> None:
    for name, cells in NOTEBOOKS.items():
        ours, jupyter = best_of(3, *contenders(bench, cells))
        show(f"init, go and export, {name}", ours)
        show("jupyter nbconvert --execute", jupyter, ours)


def contenders(bench: Bench, cells: list[str]) -> list[Callable[[], Cost]]:
    rows = [f"{row % 2},{18 + row * 7 % 37},{row**3 * 7919 % 1999993 / 100}" for row in range(ROWS)]
    unrun = json.loads(
        '{"cell_type": "code", "metadata": {}, "execution_count": null, "outputs": []}'
    )
    notebook = {"cells": [{**unrun, "source": cell} for cell in cells], "metadata": {}}
    environment = {**os.environ, "DDA_STATE_DIR": str(bench.folder())}

    def timed(*commands: list[str]) -> Cost:
        folder = bench.folder()
        (folder / "nsw.csv").write_text("\n".join(["treat,age,re78", *rows]))
        text = json.dumps({**notebook, "nbformat": 4, "nbformat_minor": 4})
        (folder / "analysis.ipynb").write_text(text)
        seconds, cpu, peak, _ = zip(
            *(measure(it, folder, environment) for it in commands), strict=True
        )
        return Cost(sum(seconds), sum(cpu), max(peak), "")

    steps = [INIT, "go study", "export study.zip --workdir study"]
    jupyter = [sys.executable, "-m", "nbconvert", "--execute", "--to=html", "analysis.ipynb"]
    return [lambda: timed(*([str(bench.dda), *it.split()] for it in steps)), lambda: timed(jupyter)]
