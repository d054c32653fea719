import pandas as pd


def gap(table: pd.DataFrame, cap: int) -> float:
    means = table[table["revenue"] < 20 + cap].groupby("arm")["revenue"].mean()
    return float(means[1] - means[0])


if __name__ == "__main__":
    import dda

    dda.figure("gap", gap(dda.table("t", columns=["arm", "revenue"]), dda.params()["cap"]))
