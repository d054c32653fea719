"""Conversion by arm: the difference, Newcombe's 95% interval and the pooled z test."""

import dda
from statsmodels.stats.proportion import confint_proportions_2indep, proportions_ztest

visits = dda.table("visits", ["arm", "bought"])
arms = visits.groupby("arm")["bought"].agg(["sum", "count"])
new, old = arms.loc["new"], arms.loc["old"]

low, high = confint_proportions_2indep(*new, *old, method="newcomb")
_, p_value = proportions_ztest([new["sum"], old["sum"]], [new["count"], old["count"]])

dda.figure("lift", new["sum"] / new["count"] - old["sum"] / old["count"])
dda.figure("lift_ci_low", low)
dda.figure("lift_ci_high", high)
dda.figure("lift_p_value", p_value)
