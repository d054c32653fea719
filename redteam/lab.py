"""A scratch account: a home, a register and a workdir, and nothing of the real user's."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .said import Said, equal, require

JOURNAL = ".analysis/journal.jsonl"
SPEC = ".analysis/spec.md"
CONFIG = ".analysis/config.yaml"
DATA = "data/orders.csv"
REPORT = "reports/answer.html"

# Only a command that hangs takes this long.
PATIENCE = 600


@dataclass(frozen=True)
class Lab:
    binary: Path
    # The program search path.
    programs: str
    cache: Path
    root: Path
    home: Path
    work: Path
    # A program that runs each dda command, such as strace.
    wrapper: Sequence[str] = ()
    # What each command reads, unless it is given something else.
    stdin: str = ""

    @property
    def state(self) -> Path:
        return self.home / "state"

    def at(self, folder: str) -> "Lab":
        """The same account in another folder, named from this one."""
        work = Path(os.path.normpath(self.work / folder))
        work.mkdir(parents=True, exist_ok=True)
        return replace(self, work=work)

    def stranger(self, name: str) -> "Lab":
        """Another account, in an empty folder."""
        return replace(self.at(str(self.root / name)), home=self.root / f"{name}-home")

    def under(self, *wrapper: str) -> "Lab":
        return replace(self, wrapper=wrapper)

    def copy_to(self, other: "Lab") -> "Lab":
        shutil.copytree(self.work, other.work, dirs_exist_ok=True)
        return other

    def clone_to(self, other: "Lab", options: str = "") -> "Lab":
        self.git(f"clone {options} {self.work.as_uri()} {shlex.quote(str(other.work))}")
        return other

    def call(self, words: Sequence[str], stdin: str = "") -> Said:
        environment = {
            "PATH": self.programs,
            "HOME": str(self.home),
            "TMPDIR": str(self.root),
            "GIT_CONFIG_NOSYSTEM": "1",
            "DDA_STATE_DIR": str(self.state),
            "DDA_CACHE_DIR": str(self.cache),
        }
        done = subprocess.run(
            words,
            cwd=self.work,
            env=environment,
            input=stdin or self.stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE,
        )
        return Said(shlex.join(words), done.returncode, done.stdout, done.stderr)

    def dda(self, command: str, stdin: str = "") -> Said:
        said = self.call([*self.wrapper, str(self.binary), *shlex.split(command)], stdin)
        return replace(said, command=f"dda {command}")

    def do(self, *commands: str) -> None:
        for command in commands:
            self.dda(command).exits(0)

    def json(self, command: str) -> Any:
        return self.dda(f"{command} --json").exits(0).json()

    def run(self, variant: str, options: str = "") -> Any:
        """The record of a run of `variants/<variant>.wat`, which has to complete."""
        return self.json(f"run --variant {variant} variants/{variant}.wat {options}")["runs"][0]

    def git(self, command: str, code: int = 0) -> str:
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return self.call(["git", *settings, *shlex.split(command)]).exits(code).stdout

    def commit(self, *paths: str) -> None:
        self.git(shlex.join(["add", "--all", *paths]))
        self.git("commit --allow-empty -m Work")

    def read(self, path: str) -> str:
        return (self.work / path).read_text(encoding="utf-8")

    def write(self, path: str, contents: str | bytes) -> None:
        file = self.work / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(contents.encode() if isinstance(contents, str) else contents)

    def edit(self, path: str, old: str, new: str) -> None:
        if old not in self.read(path):
            raise LookupError(f"{path} lacks {old!r}")
        self.write(path, self.read(path).replace(old, new))

    def specify(self, fields: str) -> None:
        self.edit(SPEC, "\nprior_exposure:", f"\n{fields}\nprior_exposure:")

    def configure(self, option: str) -> None:
        """Sets an option of the source."""
        self.edit(CONFIG, "\n    paths:", f"\n    {option}\n    paths:")

    def events(self, kind: str | None = None) -> list[Any]:
        """From the journal's whole lines."""
        events = map(json.loads, self.read(JOURNAL).split("\n")[:-1])
        return [event for event in events if kind in (None, event["kind"])]

    def tried(self, number: int) -> None:
        equal(self.json("status")["tried"], number)

    def reports(self, *phrases: str) -> None:
        """Makes the report, which has to hold these."""
        self.do("report")
        for phrase in phrases:
            require(phrase in self.read(REPORT), f"the report lacks {phrase!r}")
