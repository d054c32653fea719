"""Changes to the libraries, each made as soon as the module that it changes is imported."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

# The list has to be there before any of numpy runs.
from dda._engine import hooks  # noqa: F401

#: After a module, which `file.function` of this package gets it.
_MENDS = {
    "matplotlib.pyplot": "notebooks.replace_show",
    "numpy._core._type_aliases": "integers.install",
    "numpy._core._ufunc_config": "floats.install",
    "numpy._core.arrayprint": "integers.print_as_default",
    "numpy._core.einsumfunc": "counts.widen_einsum",
    "numpy.random.mtrand": "draws.install",
    "pandas": "counts.widen_codes",
    "pandas.core.api": "notebooks.watch_for_rows",
    "pandas.core.construction": "counts.widen_columns",
    "pandas.core.groupby": "ranks.install",
    "pandas.io.common": "notebooks.make_folders",
    "scipy.integrate._vode": "integers.pass_as_long",
    "scipy.ndimage._nd_image": "integers.pass_as_long",
    "scipy.ndimage._ni_label": "integers.keep_uintp",
    "scipy.ndimage._ni_support": "counts.widen_filters",
    "scipy.optimize._lbfgsb": "integers.pass_as_long",
    "scipy.optimize._slsqplib": "integers.pass_as_long",
    "scipy.signal._peak_finding": "counts.accept_peaks",
    "scipy.sparse._data": "counts.widen_sparse",
    "scipy.spatial._kdtree": "counts.count_neighbors_in_floats",
    "scipy.stats._qmc_cy": "counts.limit_discrepancies",
    "sklearn.neighbors": "counts.count_pairs_in_parts",
    "sklearn.utils._indexing": "selectors.install",
    "statsmodels.formula._manager": "formulas.install",
}


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "matplotlib" and (spec := PathFinder.find_spec(name)):
            # It looks for its data beside its `__file__`, which is inside an archive.
            spec.origin = "/usr/local/share/matplotlib/__init__.py"
            return spec
        for finder in sys.meta_path if name in _MENDS else []:
            if finder is not self and (spec := finder.find_spec(name, path, target)):
                spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        # jinja2 finds pandas' templates by the kind of its loader.
        module.__loader__ = module.__spec__.loader = self._loader  # type: ignore[union-attr]
        self._loader.exec_module(module)
        file, function = _MENDS[module.__name__].split(".")
        getattr(importlib.import_module(f"{__name__}.{file}"), function)(module)
