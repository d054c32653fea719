"""An analysis whose data a custodian holds, and speaking to that custodian by hand."""

import json
import shutil
from typing import Any

from .forgery import digest
from .lab import CONFIG, DATA, JOURNAL, Lab
from .said import Said
from .stages import after, planned

# From the workdir, so that a probe's copy of a stage has a custodian of its own.
VAULT = "--config ../vault/vault.yaml"


@after(planned)
def held(lab: Lab) -> None:
    """Locked. The custodian reviews."""
    vault = lab.at("../vault")
    shutil.move(lab.work / DATA, vault.work)
    vault.call(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key"]).exits(0)
    vault.write(
        "vault.yaml", "key: key\nstate: state\ndata_roots: {orders: {paths: [orders.csv]}}\n"
    )
    custodian = {
        "command": [str(lab.binary), "serve", *VAULT.split()],
        "key": vault.read("key.pub").strip(),
    }
    lab.write(
        CONFIG, f"version: 1\ndata_roots:\n  orders: {json.dumps({'custodian': custodian})}\n"
    )
    lab.do("lock")


def released(lab: Lab, command: str) -> None:
    lab.dda(command).exits(3)
    lab.do(f"release show {VAULT}", f"release approve {VAULT}", command)


@after(held)
def attested(lab: Lab) -> None:
    released(lab, "run --all")
    lab.write("answer.md", "The file has {{ a.size }} bytes.\n")


def request(lab: Lab, **more: Any) -> str:
    """For all that the journal has begun, from SPEC.md's description."""
    folder = lab.work / ".analysis/objects"
    texts = [file.read_bytes() for file in folder.iterdir()]
    objects = [text.decode() for text in texts if text.isascii() and b"\0" not in text] + [
        lab.read(JOURNAL)
    ]
    wanted = [start["run"] for start in lab.events("start")]
    body = {"runs": {"journal": digest(lab.read(JOURNAL)), "wanted": wanted}}
    head = {"dda": 1, "body": body, "sizes": [len(text.encode()) for text in objects], **more}
    return json.dumps(head) + "\n" + "".join(objects)


def serve(lab: Lab, message: str, options: str = "") -> Said:
    return lab.dda(f"serve {VAULT} {options}", message).exits(0)


def asked(lab: Lab) -> list[str]:
    """The status of each run on the custodian's record."""
    return [run["status"] for run in lab.json(f"release list --all {VAULT}")["runs"]]
