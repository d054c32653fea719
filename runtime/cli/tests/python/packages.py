"""Natively, `python packages.py FILE` prints packages.json."""

import json
import sys

import lifelines
import linearmodels
import pandas as pd
import pingouin
import plotnine

df = pd.read_csv(sys.argv[1] if sys.argv[1:] else "nsw.csv")
df["offer"] = df.treat + df.age % 3
iv = linearmodels.IV2SLS.from_formula("re78 ~ 1 + age + [treat ~ offer]", df).fit()
panel = df.assign(person=df.index // 3).set_index(["person", "year"])
within = linearmodels.PanelOLS.from_formula("re78 ~ treat + EntityEffects", panel).fit()
cox = lifelines.CoxPHFitter().fit(df[["age", "works", "treat"]], "age", "works")
welch = pingouin.ttest(df.re78[df.treat == 1], df.re78[df.treat == 0], correction=True)
plot = plotnine.ggplot(df, plotnine.aes("age", "re78")) + plotnine.geom_smooth(method="lm")
figures = {
    "iv": iv.params["treat"],
    "iv_se": iv.std_errors["treat"],
    "within": within.params["treat"],
    "cox": cox.params_["treat"],
    "welch": welch["T"].iloc[0],
    "smooth": plot.draw().axes[0].lines[0].get_ydata()[0],
}
if sys.argv[1:]:
    print(json.dumps(figures, indent=1, sort_keys=True))
else:
    import dda

    for name, value in figures.items():
        dda.figure(name, value)
