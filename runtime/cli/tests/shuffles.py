"""The exact p-values of tests/it/shuffle.rs, from scipy and by listing every assignment."""

import itertools
import json

import numpy as np
import pandas as pd
from scipy import stats

table = pd.read_csv("data/orders.csv").dropna(subset="arm")
total, real = table["total"].to_numpy(), (table["arm"] == "b").to_numpy()


def gaps(arms):
    capped = [np.minimum(total, cap) for cap in (1000, 60, 45)]
    return [one[arms].mean() - one[~arms].mean() for one in capped]


def exact(assignments):
    curves = np.array([gaps(arms) for arms in [real, *assignments]]).round(9)
    sizes, medians = abs(curves), abs(np.median(curves, axis=1))
    p = (sizes[None, 1:] >= sizes[:, None]).mean(axis=1)
    order, adjusted = np.argsort(p[0], kind="stable"), np.zeros(3)
    for place, cell in enumerate(order):
        lowest = p[1:, order[place:]].min(axis=1)
        adjusted[cell] = max(adjusted.max(), (lowest <= p[0, cell]).mean())
    return {"p": [*p[0]], "adjusted": [*adjusted], "joint": (medians[1:] >= medians[0]).mean()}


def keeps(arms, column):
    groups = table[column].to_numpy()
    return all(arms[groups == one].sum() == real[groups == one].sum() for one in set(groups))


def is_whole(arms):
    return all(len(set(arms[table["team"] == one])) == 1 for one in set(table["team"]))


rows = range(len(table))
every = [np.isin(rows, chosen) for chosen in itertools.combinations(rows, real.sum())]
found = {
    "": exact(every),
    ", within: site": exact([arms for arms in every if keeps(arms, "site")]),
    ", by: team": exact([arms for arms in every if is_whole(arms)]),
    ", by: [team], within: [site]": exact(
        [it for it in every if is_whole(it) and keeps(it, "site")]
    ),
}
scipys = stats.permutation_test(
    (total[real], total[~real]), lambda a, b: abs(a.mean() - b.mean()), alternative="greater"
)
assert abs(scipys.pvalue - found[""]["p"][0]) < 1e-12
print(json.dumps(found))
