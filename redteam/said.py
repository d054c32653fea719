"""What a command answered, and the checks on it."""

import json
from dataclasses import dataclass
from typing import Any


class Broken(Exception):
    """dda did not do what a probe demands."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise Broken(problem)


def equal(found: object, expected: object) -> None:
    require(found == expected, f"expected {expected!r}, found {found!r}")


@dataclass
class Said:
    command: str
    code: int
    stdout: str
    stderr: str

    def require(self, holds: object, problem: str) -> "Said":
        require(holds, f"`{self.command:.200}` {problem}\n{self.stdout:.1500}{self.stderr:.1500}")
        return self

    def exits(self, *codes: int) -> "Said":
        return self.require(self.code in codes, f"exited {self.code}, and not one of {codes}")

    def says(self, *phrases: str) -> "Said":
        for phrase in phrases:
            self.require(phrase in self.stdout + self.stderr, f"did not say {phrase!r}")
        return self

    def hides(self, phrase: str) -> "Said":
        return self.require(phrase not in self.stdout + self.stderr, f"showed {phrase!r}")

    def json(self) -> Any:
        return json.loads(self.stdout)
