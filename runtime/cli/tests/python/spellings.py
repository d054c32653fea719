"""Each use of a lower-case name gives what plain pandas gives on a frame that is named so."""

import warnings

import dda
import numpy as np
import pandas as pd
import seaborn as sns
import statsmodels.formula.api as smf
from sklearn.compose import make_column_transformer

HEADER = ["ID", "Species", "Body Mass", "Won", "Day", "plain"]
MASS = "body mass"
lower = pd.read_csv("/data/orders/orders.csv", parse_dates=["Day"]).rename(columns=str.lower)
other = pd.DataFrame({"id": [1, 2], "more": [3, 4]})


def assigned(frame):
    frame["id"] = frame["id"] + 1
    frame.loc[frame["won"], MASS] = 0
    frame.at[0, "species"] = "z"
    frame[["id", "plain"]] *= 2
    frame.id += 1
    del frame["day"]
    return frame, frame.pop("won")


USES = [
    lambda t: (t["species"], t.species, t[["id", "plain"]], t.get(MASS), "won" in t),
    lambda t: (t.loc[t.won, MASS], t.loc[:, "species":"won"], t.loc[:3, ["id"]], t.at[1, "id"]),
    lambda t: t[t.id > 3].copy().assign(id=lambda d: d.id * 2, more=1).head()[["id", "more"]],
    lambda t: t.groupby("species")[MASS].mean().reset_index()["species"],
    lambda t: t.drop(columns="day").groupby(["species", "won"], as_index=False).sum(),
    lambda t: t.groupby("species").agg(most=("id", "max"), mean=(MASS, "mean")),
    lambda t: (
        t.groupby("won").agg({"id": "sum"}),
        t.groupby("won").id.sum(),
        t.agg({"id": "max"}),
    ),
    lambda t: t.groupby(["species", "won"]).size().unstack("won").to_numpy(),
    lambda t: t.set_index("species").groupby("species")[["id"]].sum(),
    lambda t: t.groupby(pd.Grouper(key="day", freq="W")).id.sum(),
    lambda t: (t.resample("W", on="day")["id"].sum(), t.rolling("3D", on="day").id.sum()),
    lambda t: (t.merge(t, on="id").shape, t.merge(other, on="id"), pd.merge(other, t, on=["id"])),
    lambda t: t.merge(other, left_on="id", right_on="more").shape,
    lambda t: (t.join(other.set_index("id"), on="id"), pd.merge_asof(t, other, on="id")),
    lambda t: (t.sort_values([MASS, "id"]), t.nlargest(2, "id"), t.drop_duplicates("species")),
    lambda t: (t.dropna(subset=["id"]), t.value_counts("species"), t.drop("won", axis=1)),
    lambda t: t.pivot_table(MASS, "species", "won").to_numpy(),
    lambda t: (pd.pivot(t, index="id", columns="won", values=MASS), t.melt("id", "plain").value),
    lambda t: (t.astype({"id": float}), t.replace({"species": {"a": "z"}}), t.filter(["id"])),
    lambda t: (t.rename(columns={"id": "key"}).key, t.where(t.id > 3).fillna({"id": -1}).id),
    lambda t: (t.query("species == 'a' and `body mass` > 2"), t.eval("id * plain")),
    lambda t: (t.apply(lambda row: row["id"] + row.id, axis=1), [r.id for r in t.itertuples()]),
    lambda t: (t.describe()["id"], t[["id", MASS]].corr().loc["id", MASS], t.max()["id"]),
    lambda t: (pd.get_dummies(t, columns=["species"]).shape, pd.concat([t, t])["id"]),
    lambda t: smf.logit("won ~ C(species) + Q('body mass')", t).fit(disp=False).predict(t),
    lambda t: make_column_transformer(("passthrough", ["id", MASS])).fit_transform(t),
    lambda t: t.plot.scatter("id", y=MASS).dataLim.get_points(),
    lambda t: len(sns.relplot(t, x="id", y=MASS, hue="species", col="won").axes.flat),
    lambda t: (t[t.columns.drop("id")], t[t.columns.difference(["id"])].shape, t.max().drop("id")),
    lambda t: (pd.concat([t, other]).id, pd.concat({"a": other, "b": t}).id, t.merge(other)),
    lambda t: (
        pd.DataFrame(t, columns=["id"]),
        t[["id"]] - pd.Series({"id": 1}),
        t[["id"]] * other,
    ),
    lambda t: (t.update(other), t.id)[1],
    assigned,
]


def plain(value):
    """With every name in lower case."""
    if isinstance(value, tuple):
        return list(map(plain, value))
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.to_csv().lower()
    return np.asarray(value).tolist()


warnings.simplefilter("error")
# Before any table is read, pandas is as it comes.
expected = [plain(use(lower.copy())) for use in USES]
table = dda.table("orders")
assert list(table) == HEADER and table["species"].name == "Species"

# A name that was never read is a new column, as it is to pandas.
frame = table.copy()
frame["id"] = frame["ID"] // 10
assert (frame["ID"].max(), frame["id"].max()) == (23, 2)

for use, value in zip(USES, expected, strict=True):
    assert plain(use(table.copy())) == value, f"line {use.__code__.co_firstlineno}"

chosen = dda.table("orders", ["SPECIES", "id"])
assert list(chosen) == ["SPECIES", "id"] and chosen["species"].equals(chosen["Species"])
assert "PLAIN" not in table and "Id" not in table
# Values are no names.
assert pd.Series([1], ["Species"]).reindex(["species"]).isna().all()
