import pandas as pd


def mean(path: str, cap: int) -> float:
    table = pd.read_csv(path)
    return float(table[table["revenue"] < 20 + cap].groupby("arm")["revenue"].mean().iloc[0])


if __name__ == "__main__":
    import dda

    dda.figure("mean", mean("/data/t/t.csv", dda.params()["cap"]))
