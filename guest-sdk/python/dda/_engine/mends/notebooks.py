"""What code that was written for a screen and for the analyst's folders expects."""

from types import ModuleType

from dda._engine import rows, shown


def replace_show(pyplot: ModuleType) -> None:
    def show(*_: object, **__: object) -> None:
        shown.open_figures()

    vars(pyplot)["show"] = show
    pyplot.Figure.show = lambda figure, warn=True: shown.picture(figure)


def make_folders(common: ModuleType) -> None:
    """pandas would refuse a missing folder before `open` could make it."""
    vars(common)["check_parent_directory"] = lambda _: None


def watch_for_rows(api: ModuleType) -> None:
    for kind in (api.DataFrame, api.Series):
        for name in ("head", "tail", "sample", "nlargest", "nsmallest"):
            setattr(kind, name, rows.picking(getattr(kind, name)))
    for name in ("iterrows", "itertuples"):
        setattr(api.DataFrame, name, rows.stepping(getattr(api.DataFrame, name)))
