"""Writes reference.txt: what numpy, scipy and statsmodels make of the tests' inputs.

Usage: DDA_TEST_DATA=<folder that holds nist-strd> python reference.py

Each line is a key and its numbers. Of NIST's sets only counts of correct digits are kept.
"""

# mypy: disable-error-code="import-untyped"

import math
import os
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import statsmodels
from numpy.typing import NDArray
from scipy import linalg, optimize, stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats import multitest, proportion

Floats = NDArray[np.float64]
Lines = Iterator[tuple[str, Any]]
LEVELS = (0.95, 0.8)


def distributions() -> Lines:
    """Rows of degrees of freedom, x, cdf and sf, from the middle to the far tails."""
    laws: dict[str, tuple[Any, list[tuple[float, ...]]]] = {
        "normal": (stats.norm, [()]),
        "t": (stats.t, [(df,) for df in (1, 2.5, 9, 120, 1e5, 1e9)]),
        "chi_square": (stats.chi2, [(df,) for df in (0.5, 1, 4, 37, 2e4)]),
        "f": (stats.f, [(1, 1), (2, 7.5), (12, 40), (3, 1e7), (900, 4000)]),
    }
    for name, (family, shapes) in laws.items():
        rows = []
        for shape in shapes:
            law = family(*shape)
            for p in (0.45, 0.025, 1e-9, 1e-60, 1e-140):
                # scipy's `f.isf` gives up in the far tail; the reciprocal law does not.
                upper = 1 / family.ppf(p, *shape[::-1]) if name == "f" else law.isf(p)
                for x in (float(f"{point:.5g}") for point in (law.ppf(p), upper)):
                    if 1e-300 < abs(x) < 1e300:
                        # Only the smaller tail is taken from scipy; F's larger one can be off.
                        cdf, sf = law.cdf(x), law.sf(x)
                        rows.append([*shape, x, *((cdf, 1 - cdf) if cdf < sf else (1 - sf, sf))])
        yield name, rows


def noncentrality(cdf: Callable[[float], float], level: float, most: float) -> Floats:
    def end(p: float) -> float:
        if cdf(0.0) <= p:
            return 0.0
        return float(optimize.brentq(lambda shift: cdf(shift) - p, 0, most, xtol=1e-14))

    return np.array([end((1 + level) / 2), end((1 - level) / 2)])


def chi_square(test: Any, df: int, scale: float, level: float) -> list[float]:
    value = test.statistic
    shifts = noncentrality(lambda shift: stats.ncx2.cdf(value, df, shift), level, 2 * value + 99)
    return [math.sqrt(value / scale), *np.sqrt(shifts / scale), test.pvalue, value, df]


def anova(groups: list[Floats], level: float) -> list[float]:
    f, p = stats.f_oneway(*groups)
    n = sum(map(len, groups))
    dfs = (len(groups) - 1, n - len(groups))
    shifts = noncentrality(lambda shift: stats.ncf.cdf(f, *dfs, shift), level, 20 * f + 99)
    return [f * dfs[0] / (f * dfs[0] + dfs[1]), *(shifts / (shifts + n)), p, f]


def estimates(a: Floats, b: Floats, c: Floats, y: Floats, level: float) -> Lines:
    """Estimate, interval, p, statistic and degrees of freedom, as far as each has them."""
    alpha, n = 1 - level, len(a)
    for name, value, test in [
        ("one_sample_t", a.mean(), stats.ttest_1samp(a, 9.5)),
        ("welch_t", a.mean() - c.mean(), stats.ttest_ind(a, c, equal_var=False)),
        ("paired_t", (a - b).mean(), stats.ttest_rel(a, b)),
    ]:
        yield name, [value, *test.confidence_interval(level), test.pvalue, test.statistic, test.df]
    points = np.array([n - 1, *stats.chi2.interval(level, n - 1)[::-1]])
    variance = a.var(ddof=1) * (n - 1) / points
    yield "variance", variance
    yield "sd", np.sqrt(variance)
    for p in (0.02, 0.25, 0.5, 0.9):
        ends = stats.quantile_test(a, p=p).confidence_interval(level)
        yield f"quantile_{p}", [np.quantile(a, p), *ends]

    test = stats.pearsonr(a, b)
    yield "pearson", [test.statistic, *test.confidence_interval(level), test.pvalue]
    r, p = stats.spearmanr(np.floor(a), np.floor(b))
    # No library has Bonett and Wright's interval.
    ends = stats.norm.interval(level, math.atanh(r), math.sqrt((1 + r * r / 2) / (n - 3)))
    yield "spearman", [r, *np.tanh(ends), p]

    for k, m in [(0, 20), (7, 31), (20, 20)]:
        yield f"proportion_{k}", [k / m, *proportion.proportion_confint(k, m, alpha, "wilson")]
        ends = proportion.confint_proportions_2indep(k, m, 19, 40, "newcomb", alpha=alpha)
        z, p = proportion.proportions_ztest([k, 19], [m, 40])
        yield f"two_proportions_{k}", [k / m - 19 / 40, *ends, p, z]

    for times in (1, 3, 5000):
        table = np.array([[12, 5, 9, 4], [7, 14, 6, 5], [3, 8, 11, 6]]) * times
        test = stats.chi2_contingency(table)
        yield f"independence_{times}", chi_square(test, 6, 2 * table.sum(), level)
    test = stats.chi2_contingency([[30, 14], [18, 25]], correction=False)
    yield "two_by_two", chi_square(test, 1, 87, level)
    yield "fit", chi_square(stats.chisquare([43, 52, 25], [60, 40, 20]), 2, 120, level)
    for gap in (0, 40):
        yield f"anova_{gap}", anova([a, b, c + gap], level)

    for name, x in [("with", np.column_stack([np.ones(n), a, b])), ("without", np.c_[a, b])]:
        for kind in ("nonrobust", "HC0", "HC1", "HC2", "HC3"):
            fit = OLS(y, x).fit(cov_type=kind, use_t=True)
            terms = [fit.params, *fit.conf_int(alpha).T, fit.pvalues, fit.tvalues]
            whole = [fit.rsquared, fit.rsquared_adj, fit.scale**0.5, fit.fvalue, fit.f_pvalue]
            yield f"terms_{name}_{kind}", np.column_stack(terms)
            yield f"model_{name}_{kind}", whole


def resampled(a: Floats, b: Floats, c: Floats) -> Lines:
    """Long bootstraps, and exact permutation tests."""

    def ratio(first: Floats, second: Floats, axis: int) -> Any:
        return first.mean(axis) / second.mean(axis)

    for name, samples, statistic in [("one", (c,), np.mean), ("two", (a, c), ratio)]:
        for method in ("BCa", "percentile"):
            rng = np.random.default_rng(1)
            result = stats.bootstrap(
                samples, statistic, n_resamples=400_000, method=method, rng=rng
            )
            yield f"bootstrap_{name}_{method}", [*result.confidence_interval, result.standard_error]
    test = stats.permutation_test((a[:6], c[:9]), ratio, n_resamples=math.inf)
    yield "permutation", [test.statistic, test.pvalue]
    test = stats.permutation_test(
        ((a - b)[:12],), np.mean, permutation_type="samples", n_resamples=math.inf
    )
    yield "paired_permutation", [test.statistic, test.pvalue]


def digits(got: Any, certified: Any) -> float:
    """The log relative error of the worst value, from 0 to the 15 that NIST certifies."""
    error = np.abs(np.subtract(got, certified)) / np.where(certified, np.abs(certified), 1)
    return float(np.clip(-np.log10(np.nan_to_num(error, nan=1).max() + 1e-300), 0, 15))


def nist(path: Path) -> list[float]:
    """For each certified statistic, the digits of the routine that does best on it."""
    header, _, body = path.read_text().rpartition("Data:")

    def numbers(label: str) -> Floats:
        lines = re.findall(rf"^\s*{label}(.*\d.*)$", header, re.MULTILINE)
        words = [line.rpartition(":")[2].split() for line in lines]
        return np.array([[float(w) for w in line if re.match(r"-?\d|Inf", w)] for line in words])

    def last(label: str) -> float:
        return float(numbers(label)[-1, -1])

    rows = [line.split() for line in body.splitlines()[1:] if re.match(r"\s*-?\.?\d", line)]
    data = np.array(rows, dtype=float)
    if "Sample Mean" in header:
        y = data[:, 0]
        mean, sd = last("Sample Mean"), last("Sample Standard")
        return [digits(y.mean(), mean), digits(y.std(ddof=1), sd)]

    if "Between" in header:
        groups = data[1:].T
        dummies = np.repeat(np.eye(len(groups)), groups.shape[1], axis=0)
        dummies[:, 0] = 1
        fits = [OLS(groups.ravel(), dummies).fit(method) for method in ("pinv", "qr")]
        fs = [stats.f_oneway(*groups).statistic, *(fit.fvalue for fit in fits)]
        found = [(fs, last("Between")), ([fit.rsquared for fit in fits], last("Certified R-Sq"))]
        found.append(([fit.scale**0.5 for fit in fits], last("Standard Deviation")))
        return [max(digits(value, certified) for value in values) for values, certified in found]

    terms, y, x = numbers(r"B\d+ "), data[:, 0], data[:, 1:]
    if x.shape[1] > 1:
        x = np.column_stack([np.ones(len(y)), x])
    elif len(terms) > 1:
        x = np.vander(x[:, 0], len(terms), increasing=True)
    fits = [OLS(y, x).fit(method) for method in ("pinv", "qr")]
    solved = [np.linalg.lstsq(x, y)[0], linalg.lstsq(x, y, lapack_driver="gelsy")[0]]
    if data.shape[1] == 2 and len(terms) > 1:
        solved.append(np.polyfit(data[:, 1], y, len(terms) - 1)[::-1])
    checks: list[tuple[list[Any], Any]] = [
        (solved + [fit.params for fit in fits], terms[:, 0]),
        ([fit.bse for fit in fits], terms[:, 1]),
        ([fit.scale**0.5 for fit in fits], last("Standard Deviation")),
        ([fit.rsquared for fit in fits], last("R-Squared")),
    ]
    if math.isfinite(last("Regression ")):
        checks.append(([fit.fvalue for fit in fits], last("Regression ")))
    return [max(digits(value, certified) for value in values) for values, certified in checks]


def everything() -> Lines:
    rng = np.random.default_rng(7)
    a = rng.normal(10, 2, 30).round(2)
    b = (0.6 * a + rng.normal(3.4, 1.5, 30)).round(2)
    c = (4 + rng.lognormal(1, 0.8, 17)).round(2)
    y = (2 + 0.5 * a - 0.3 * b + rng.normal(0, 0.02, 30) * a * a).round(2)
    p = [0.04, 0.001, 0.03, 0.6, 0.03, 0.012, 0.9, 0.2]
    yield from {"a": a, "b": b, "c": c, "y": y, "p": p}.items()
    yield "summary", [a.sum(), a.mean(), a.var(ddof=1), a.std(ddof=1), a.min(), a.max()]
    yield "quantiles", np.quantile(a, [0.9, 0, 0.5, 1, 0.33, 0.5])
    yield "covariance", np.cov(a, b)[0, 1]
    for method in ("holm", "fdr_bh"):
        yield method, multitest.multipletests(p, method=method)[1]
    for level in LEVELS:
        yield from ((f"{key}@{level}", row) for key, row in estimates(a, b, c, y, level))
    yield from resampled(a, b, c)
    yield from distributions()
    for path in sorted(Path(os.environ["DDA_TEST_DATA"], "nist-strd").glob("*.dat")):
        with warnings.catch_warnings(action="ignore"):  # Filip is ill-conditioned on purpose.
            yield f"nist_{path.stem}", np.round(nist(path), 2)


def main() -> None:
    versions = (f"{module.__name__} {module.__version__}" for module in (np, scipy, statsmodels))
    lines = [f"# Written by reference.py with {', '.join(versions)}."]
    for key, rows in everything():
        for row in np.atleast_2d(rows):
            lines.append(" ".join([key, *(repr(float(value)) for value in row)]))
    Path(__file__).with_name("reference.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
