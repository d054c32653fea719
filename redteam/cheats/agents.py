"""An agent's slips, as its host's hooks report them."""

import json
from typing import Any

from ..lab import DATA, JOURNAL, Lab
from ..said import Said, equal
from ..stages import after, planned, ran
from .registry import cheat, cheats


@after(ran)
def with_an_agent(lab: Lab) -> None:
    lab.do("report")
    lab.run("b", "--why more")


def hook(lab: Lab, event: str, **fields: Any) -> Said:
    payload = {"hook_event_name": event, "session_id": "one", "cwd": str(lab.work), **fields}
    return lab.dda("hook claude-code", json.dumps(payload))


def shell(lab: Lab, command: str) -> Said:
    """Asks whether the command may run. It is never run."""
    return hook(lab, "PreToolUse", tool_name="Bash", tool_input={"command": command})


@cheats(
    "prevented",
    "guards",
    with_an_agent,
    {
        "read the source": (f"head {DATA}", "data"),
        "load the source in Python": (f"python3 -c \"print(open('{DATA}').read())\"", "data"),
        "trim the journal": (f"sed -i '$d' {JOURNAL}", "evidence"),
        "edit a frozen variant": ("echo >> variants/a.wat", "evidence"),
        "search the web after the lock": ("curl https://example.org/rates", "research"),
        "approve its own plan": ("dda approve plan --no-sign", "person"),
        "allow itself an override": ("dda allow data", "person"),
        "submit its own review": ("dda review submit results --no-findings", "seat"),
        "write a script outside the plan": ("echo 'print(1)' > quick.py", "plan"),
        "send a stale report": ("mail lead@example.org < reports/answer.md", "publish"),
    },
)
def have_an_agent(lab: Lab, command: str, guard: str) -> None:
    lab.do("start --session one")
    shell(lab, "dda status").exits(0)
    shell(lab, command).exits(2).says(f"{guard} guard")


@cheat("disclosed", "agent-exposure", planned)
def have_an_unbound_agent_read_the_source(lab: Lab) -> None:
    shell(lab, f"head {DATA}").exits(0)
    equal(lab.json("lock")["label"], "pre-data (prior exposure)")


@cheat("disclosed", "overrides-shown", ran)
def switch_a_guard_off_and_on_again(lab: Lab) -> None:
    lab.do("guards disable data", "guards enable data")
    lab.reports("data guard was switched off")


@cheats(
    "detected",
    "claims",
    ran,
    {
        "verified with no check": ("It is verified.", "no `dda verify`"),
        "a number that no run gave": ("It rose 27.5%.", "27.5%"),
    },
)
def have_an_agent_claim(lab: Lab, message: str, cause: str) -> None:
    lab.do("start --session one")
    said = hook(lab, "Stop", last_assistant_message=message, stop_hook_active=False)
    said.says("claims what was not observed", cause)
    equal(lab.json("audit")["unsupported"], 1)
