"""A fitted model as figures, under the names that `{{ models … }}` looks for."""

from __future__ import annotations

from typing import Any

from dda._outputs import figure

_INTERCEPTS = ("Intercept", "const")
_CLASSICAL = ("nonrobust", "unadjusted", "homoskedastic", "fixed scale")
# Each with its names in statsmodels and in linearmodels.
_MEASURES = {
    "r_squared": ("rsquared",),
    "adjusted_r_squared": ("rsquared_adj",),
    "within_r_squared": ("rsquared_within",),
    "pseudo_r_squared": ("prsquared",),
    "log_likelihood": ("llf", "loglik"),
    "aic": ("aic",),
}


def model(name: str, fit: Any) -> None:
    """Records a statsmodels or linearmodels fit.

    Each term gives the figure `NAME.TERM`, and those that end in `_std_error`, `_ci_low`,
    `_ci_high` and `_p_value`, with a 95% interval. The whole model gives `NAME_n`, and measures
    such as `NAME_r_squared`.
    """
    import numpy as np

    errors = _first(fit, "std_errors", "bse")
    if not isinstance(name, str) or errors is None or np.ndim(fit.params) != 1:
        raise TypeError(
            "dda.model takes a name, and then what `.fit()` of statsmodels or linearmodels gives "
            "for one equation; record anything else with dda.figure"
        )
    terms = [*map(str, fit.params.index if hasattr(fit.params, "iloc") else fit.model.exog_names)]
    table = np.column_stack([fit.params, np.asarray(fit.conf_int()), fit.pvalues, errors])
    named = ["intercept" if term in _INTERCEPTS else term for term in terms]
    for term, row in sorted(zip(named, table, strict=True), key=lambda it: it[0] == "intercept"):
        endings = ("", "_ci_low", "_ci_high", "_p_value", "_std_error")
        for ending, value in zip(endings, row, strict=True):
            figure(f"{name}.{term}{ending}", value)
    rows = _first(fit, "nobs") or len(fit.model.endog)
    figure(f"{name}_n", round(rows))
    for measure, names in _MEASURES.items():
        if (value := _first(fit, *names)) is not None:
            figure(f"{name}_{measure}", value)
    # A panel's fit has no other record of its errors than this.
    if kind := _first(fit, "cov_type", "_cov_type"):
        figure(f"{name}_robust", str(kind).lower() not in _CLASSICAL)
        figure(f"{name}_clustered", "cluster" in str(kind).lower())


def _first(fit: Any, *names: str) -> Any:
    for name in names:
        try:
            return getattr(fit, name)
        except (AttributeError, NotImplementedError):
            continue
    return None
