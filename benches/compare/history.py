"""What everyday commands cost once the journal is long."""

import json
import sys
from functools import partial
from pathlib import Path

from .analysis import Analysis, Bench, variant
from .measure import Cost, best_of, show

ORDINARY = "git status --short && grep -n table variants/*.rs | head -5"
REFUSED = "python3 -c \"print(open('t.csv').read())\""


def with_runs(bench: Bench, hundreds: int) -> Analysis:
    grid = {"cell": {"from": list(range(hundreds)), "cap": list(range(100))}}
    files = {"cell.rs": variant("cell.rs")}
    analysis = Analysis(bench, bench.table(1000) / "t.csv", files, grid).recorded()
    analysis.dda("start --session bench")
    return analysis


def hook(command: str, code: int, analysis: Analysis) -> Cost:
    event = {"hook_event_name": "PreToolUse", "session_id": "bench", "cwd": str(analysis.root)}
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return analysis.dda("hook claude-code", json.dumps(event | call), code)


def many_runs(bench: Bench) -> None:
    few, many = with_runs(bench, 1), with_runs(bench, 100)
    again = "run --variant cell variants/cell.rs --param from=0"
    steps = {
        "one more run": (10, partial(Analysis.dda, words=again)),
        "status": (10, partial(Analysis.dda, words="status")),
        "a hook that passes": (100, partial(hook, ORDINARY, 0)),
        "a hook that refuses": (100, partial(hook, REFUSED, 2)),
    }
    for name, (rounds, step) in steps.items():
        early, late = best_of(rounds, partial(step, few), partial(step, many))
        show(f"{name}, after 10,000 runs", late)
        show(f"{name}, after 100", early, late)
    # The interpreter itself, without `site`: no start of Python is barer.
    python = partial(bench.measure, Path(sys.executable).resolve(), "-I", "-S", "-c", "pass")
    ours, bare = best_of(100, partial(hook, ORDINARY, 0, many), python)
    show("a bare start of Python", bare, ours)
