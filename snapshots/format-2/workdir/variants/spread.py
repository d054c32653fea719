import dda

totals = dda.table("orders")["total"]
dda.figure("sd", totals.std())
dda.figure("first", dda.table("orders")["code"][0])
