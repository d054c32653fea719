import dda
import pandas as pd

orders = dda.table("orders", ["email", "total"])
dda.figure("buyers", orders["email"].nunique())
dda.figure("range", orders["total"].max() - orders["total"].min())
dda.figure("draw", dda.rng().integers(1000))
dda.output("arms.csv", pd.read_csv("/in/gap/by_arm.csv").set_index("arm"))
