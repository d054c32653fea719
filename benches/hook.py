"""Times `dda hook` against a bare start of Python, with few events in the journal and with 10,000.

usage: hook.py DDA
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 200
SPEC = """---
question: How fast is a hook?
decision: none
audience: self
tier: EXPLORE
sources: [t]
variants: [idle]
prior_exposure: none
grid: {grid}
---
"""
CONFIG = "version: 1\ndata_roots: {t: {paths: [t.csv]}}\n"
IDLE = '(module (memory (export "memory") 1) (func (export "_start")))'
# Each with the exit code that the hook has to give.
CALLS = {
    "an ordinary command": ("git status --short && grep -n idle variants/*.wat | head -5", 0),
    "a refused read": ("python3 -c \"print(open('t.csv').read())\"", 2),
}


def seconds(command: list[str], work: Path, stdin: str = "", code: int = 0) -> float:
    folders = {"HOME": work.parent, "DDA_STATE_DIR": work.parent / "state"}
    environment = {"PATH": os.environ["PATH"]} | {k: str(v) for k, v in folders.items()}
    began = time.perf_counter()
    done = subprocess.run(
        command, cwd=work, env=environment, input=stdin, text=True, capture_output=True
    )
    if done.returncode != code:
        sys.exit(f"{command} exited {done.returncode}: {done.stderr}")
    return time.perf_counter() - began


def analysis(dda: str, work: Path, cells: int) -> int:
    """Returns how many events its journal has."""
    work.mkdir()
    seconds([dda, "init"], work)
    grid = json.dumps({"idle": {"cell": list(range(cells))}})
    (work / ".analysis/spec.md").write_text(SPEC.replace("{grid}", grid))
    (work / ".analysis/config.yaml").write_text(CONFIG)
    (work / "t.csv").write_text("x\n1\n")
    (work / "variants/idle.wat").write_text(IDLE)
    for step in ("lock", "run --all", "start --session bench"):
        seconds([dda, *step.split()], work)
    return len((work / ".analysis/journal.jsonl").read_bytes().splitlines())


def main() -> None:
    dda = str(Path(sys.argv[1]).resolve())
    # The interpreter itself, without `site`: no start of Python is barer.
    python = [str(Path(sys.executable).resolve()), "-I", "-S", "-c", "pass"]
    for cells in (50, 5000):
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch, "work").resolve()
            events = analysis(dda, work, cells)
            for name, (command, code) in CALLS.items():
                event = {"hook_event_name": "PreToolUse", "session_id": "bench", "cwd": str(work)}
                call = {"tool_name": "Bash", "tool_input": {"command": command}}
                hook, payload = [dda, "hook", "claude-code"], json.dumps(event | call)
                rounds = [
                    (seconds(hook, work, payload, code), seconds(python, work))
                    for _ in range(ROUNDS)
                ]
                ours, bare = (statistics.median(times) for times in zip(*rounds, strict=True))
                print(
                    f"{events:,} events, {name}: {ours * 1e3:.1f} ms, "
                    f"{ours / bare:.2f}x a bare Python start ({bare * 1e3:.1f} ms)"
                )


if __name__ == "__main__":
    main()
