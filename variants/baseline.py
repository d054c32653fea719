"""Conversion with the new checkout less that with the old, with its 95% interval."""

import dda
from statsmodels.stats import proportion

cell = dda.params()
visits = dda.table("visits", ["day", "arm", "device", "bought"]).dropna()
kept = visits[(visits["day"] >= cell["from"]) & (visits["device"] != cell["without"])]
arms = kept.groupby("arm")["bought"].agg(["sum", "count"]).loc[["old", "new"]].astype(int)
new, old = arms.loc["new"], arms.loc["old"]

low, high = proportion.confint_proportions_2indep(*new, *old, method="newcomb")
dda.figure("lift", new["sum"] / new["count"] - old["sum"] / old["count"])
dda.figure("lift_ci_low", low)
dda.figure("lift_ci_high", high)
dda.figure("lift_p_value", proportion.proportions_ztest(arms["sum"], arms["count"])[1])

by_arm = (arms["sum"] / arms["count"]).rename_axis("checkout").to_frame("conversion")
interval = proportion.proportion_confint(arms["sum"], arms["count"], method="wilson")
by_arm["conversion_ci_low"], by_arm["conversion_ci_high"] = interval
dda.output("by_arm.csv", by_arm)
