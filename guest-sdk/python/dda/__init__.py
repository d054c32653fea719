"""What a Python variant sees of dda: the locked tables in, figures and files out.

import dda

orders = dda.table("orders", ["total"])
dda.figure("mean_total", orders["total"].mean())

Outside the sandbox, as in Jupyter, the tables are synthetic and the results are only displayed.
"""

from dda._inputs import cells, params, rng
from dda._models import model
from dda._outputs import chart, figure, output
from dda._tables import table

__all__ = ["cells", "chart", "figure", "model", "output", "params", "rng", "table"]
