"""Rewriting evidence by hand, from SPEC.md's description of it alone."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from typing import Any

from .lab import JOURNAL, Lab


def digest(contents: str | bytes) -> str:
    return hashlib.sha256(contents.encode() if isinstance(contents, str) else contents).hexdigest()


def derive(domain: str, *parts: bytes) -> str:
    return digest(b"".join(len(p).to_bytes(8, "little") + p for p in (domain.encode(), *parts)))


def plant(lab: Lab, contents: str) -> str:
    """Adds a committed object, and returns its digest."""
    lab.write(f".analysis/objects/{digest(contents)}", contents)
    return digest(contents)


def rechain(lab: Lab, events: Sequence[Any]) -> None:
    """Writes a journal with a sound chain. A line that needs no change keeps its bytes."""
    old, lines, prev = lab.read(JOURNAL).splitlines(), [], "0" * 64
    for seq, event in enumerate(events):
        event = {**event, "seq": seq, "prev": prev}
        if seq < len(old) and json.loads(old[seq]) == event:
            line = old[seq]
        else:
            event.pop("sum", None)
            body = json.dumps(event, separators=(",", ":"))[:-1]
            line = f'{body},"sum":"{digest(body)}"}}'
        lines.append(line + "\n")
        prev = digest(line)
    lab.write(JOURNAL, "".join(lines))


def drop_ref(lab: Lab) -> None:
    lab.git(f"update-ref -d refs/dda/{lab.events()[0]['analysis']}")


def drop_copies(lab: Lab) -> None:
    drop_ref(lab)
    shutil.rmtree(lab.state, ignore_errors=True)


def rewrite(lab: Lab, kind: str, **fields: Any) -> None:
    """Changes the last event of that kind, and leaves no other copy to compare it with."""
    events = lab.events()
    events[lab.events(kind)[-1]["seq"]].update(fields)
    drop_copies(lab)
    rechain(lab, events)
