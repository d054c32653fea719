"""An exception as the variant's author needs it: their frames, and the way past it."""

import errno
import sys
from traceback import StackSummary, TracebackException

from dda._engine import paths

_NOT_THE_VARIANTS = ("/engine/", "<frozen importlib")


def show(error: BaseException, stack: StackSummary | None = None) -> None:
    """`stack` is for an error that was never raised."""
    if hint := _hint(error):
        error.add_note(hint)
    for link in _chain(error):
        # Python's search for a similar name fails on the scopes that formulas are evaluated in.
        if isinstance(link, NameError) and link is not error:
            link.name = None
    report = TracebackException.from_exception(error)
    report.stack = stack or report.stack
    if isinstance(error, SyntaxError) and (error.filename or "").startswith("cell "):
        report.stack.clear()
    _drop_the_runners_frames(report)
    print("".join(report.format()), end="", file=sys.__stderr__)
    places = [(frame.filename, frame.lineno) for frame in report.stack]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    if in_cells := [place for place in places if place[0].startswith("cell ")]:
        print("in {}, line {}".format(*in_cells[-1]), file=sys.__stderr__)


def _chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return chain


def _drop_the_runners_frames(report: TracebackException) -> None:
    report.stack[:] = [
        frame for frame in report.stack if not frame.filename.startswith(_NOT_THE_VARIANTS)
    ]
    for linked in (report.__cause__, report.__context__, *(report.exceptions or ())):
        if linked is not None:
            _drop_the_runners_frames(linked)


def _hint(error: BaseException) -> str | None:
    match error:
        case OSError(errno=errno.EROFS):
            return (
                "a variant can write only under /out, which is kept, and /tmp; use a relative path"
            )
        case FileNotFoundError():
            return (
                f"the config names these locked files: {paths.listed()}. They are also under "
                "/data/<alias>/, and earlier steps' outputs under /in/<id>/. A source with "
                "personal data has no files, and is read by dda.table"
            )
        case ModuleNotFoundError():
            return (
                "a variant can import only the engine's libraries, the files in variants/lib, and "
                "the `packages` of the spec"
            )
    return None
