"""One analysis for both sides: as a variant, and on the same libraries built natively.

Natively it prints the expected figures:

    python agreement.py visits snapshots/checkout/data/visits.csv > visits.json
    python agreement.py penguins "$DDA_TEST_DATA/penguins/penguins.csv" > penguins.json
"""

import json
import os
import sys

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split

# For each source: a number, two levels, several levels, an outcome and a covariate.
ROLES = {
    "visits": ("total", "arm", "device", "bought", "visitor"),
    "penguins": ("body_mass_g", "sex", "island", "species", "bill_length_mm"),
}


def analyse(source, table):
    frame = table[list(ROLES[source])].set_axis(["y", "pair", "group", "outcome", "x"], axis=1)
    frame["outcome"] = (frame["outcome"] == frame["outcome"].max()).astype(int)

    groups = frame.groupby("group")["y"].agg(["count", "sum", "mean", "std", "median"])
    yield from (("groupby " + " ".join(key), value) for key, value in groups.stack().items())

    merged = frame.merge(groups["mean"].reset_index(), on="group", how="left")
    yield "merge rows", len(merged)
    yield "merge deviation", (merged["y"] - merged["mean"]).abs().sum()

    first, second = (values.dropna() for _, values in frame.groupby("pair")["y"])
    welch = stats.ttest_ind(first, second, equal_var=False)
    yield from zip(["t", "t p", "t df"], [welch.statistic, welch.pvalue, welch.df], strict=True)
    yield "rank sum p", stats.mannwhitneyu(first, second).pvalue

    ols = smf.ols("y ~ pair + group + x", frame).fit(cov_type="HC3")
    logit = smf.logit("outcome ~ pair + x", frame).fit(disp=False)
    for model, fit in [("ols", ols), ("logit", logit)]:
        yield f"{model} rows", fit.nobs
        yield f"{model} likelihood", fit.llf
        yield from ((f"{model} {term}", value) for term, value in fit.params.items())
        yield from ((f"{model} {term} error", value) for term, value in fit.bse.items())

    # 64-bit group numbers reach `bincount` inside the library.
    whole = frame.dropna(subset=["pair", "x"])
    clusters = {"groups": np.arange(len(whole)) % 20}
    clustered = smf.ols("outcome ~ x", whole).fit(cov_type="cluster", cov_kwds=clusters)
    yield "clustered error", clustered.bse["x"]

    features = pd.get_dummies(whole[["pair", "group", "x"]], dtype=float)
    features["x"] = stats.zscore(features["x"])
    train, test, known, unknown = train_test_split(features, whole["outcome"], random_state=1)
    linear = LogisticRegression(class_weight="balanced", tol=1e-10).fit(train, known)
    yield "sklearn logistic x", linear.coef_[0][0]
    yield "sklearn folds", cross_val_score(linear, features, whole["outcome"], cv=3).mean()
    forest = RandomForestClassifier(20, max_depth=4, random_state=7).fit(train, known)
    yield "forest score", forest.score(test, unknown)
    yield "forest probability", forest.predict_proba(test)[:, 1].mean()
    yield "kmeans inertia", KMeans(3, n_init=2, random_state=3).fit(features).inertia_

    # So many ties that their ranks add up to more than 32 bits hold.
    many = frame.dropna(subset=["y", "x"]).sample(150_000, replace=True, random_state=2)
    many = many[["outcome", "y"]].assign(high=many["y"] > many["y"].median()).astype(float)
    yield "many ranks", many["high"].rank().max()
    yield "many ranks in groups", many.groupby("outcome")["high"].rank().max()
    yield "many spearman", many[["high", "y"]].corr("spearman").iloc[0, 1]
    yield "many kendall", stats.kendalltau(many["high"], many["y"]).statistic

    draws = np.random.default_rng(5).choice(first.to_numpy(), (200, len(first)))
    yield "bootstrap", np.quantile(draws.mean(axis=1), 0.025)


if sys.platform == "wasi":
    import dda

    (source,) = os.listdir("/tables")
    for name, value in analyse(source, dda.table(source)):
        dda.figure(name, value)
else:
    figures = analyse(sys.argv[1], pd.read_csv(sys.argv[2]))
    print(json.dumps({name: float(value) for name, value in figures}, indent=1))
