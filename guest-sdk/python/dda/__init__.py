"""What a Python variant sees of dda: the locked tables in, figures and files out.

import dda

orders = dda.table("orders", ["total"])
dda.figure("mean_total", orders["total"].mean())
"""

from dda._inputs import params, rng
from dda._outputs import chart, figure, output
from dda._tables import table

__all__ = ["chart", "figure", "output", "params", "rng", "table"]
