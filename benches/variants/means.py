import pandas as pd

table = pd.read_csv("/data/t/t.csv")
table.groupby(["region", "arm"])["revenue"].mean().to_csv("/out/means.csv")
