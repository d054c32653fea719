"""An exception as the variant's author needs it: their frames, and the way past it."""

import errno
import sys
from traceback import StackSummary, TracebackException

_NOT_THE_VARIANTS = ("/engine/", "<frozen importlib")


def show(error: BaseException, stack: StackSummary | None = None) -> None:
    """`stack` is for an error that was never raised."""
    if hint := _hint(error):
        error.add_note(hint)
    report = TracebackException.from_exception(error)
    report.stack = stack or report.stack
    _drop_the_runners_frames(report)
    print("".join(report.format()), end="", file=sys.__stderr__)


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
            return "a variant can write only under /out, which is kept, and /tmp"
        case FileNotFoundError():
            return "the locked files are under /data/<alias>/, and earlier steps' under /in/<id>/"
        case ModuleNotFoundError():
            return "a variant can import only the engine's libraries and the files in variants/lib"
    return None
