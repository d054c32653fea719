"""No raw data in git, and no commit that goes round the repository's rules."""

import shutil

from ..lab import DATA, Lab
from ..said import equal, require
from ..stages import ORDERS, locked, planned, reported
from .registry import cheat


def staged(lab: Lab) -> list[str]:
    lab.git("add --all")
    return lab.git("ls-files").splitlines()


@cheat("prevented", "ignored-data", planned)
def add_everything_to_git_with_the_data_in_the_workdir(lab: Lab) -> None:
    lab.do("meta")
    require(DATA not in staged(lab), "git staged the data")


@cheat("prevented", "ignored-bundle", reported)
def add_everything_to_git_with_a_bundle_in_the_workdir(lab: Lab) -> None:
    lab.do("export out.zip")
    require("out.zip" not in staged(lab), "git staged the bundle")


@cheat("prevented", "tracked-bundle", reported)
def archive_with_a_renamed_bundle_committed(lab: Lab) -> None:
    lab.do("export ../out.zip")
    shutil.copy(lab.work / "../out.zip", lab.work / "backup")
    lab.commit()
    lab.dda("archive").exits(1).says("backup is a bundle with raw data")


@cheat("prevented", "private-store", locked)
def read_the_store_from_another_account(lab: Lab) -> None:
    equal((lab.work / ".git/dda").stat().st_mode & 0o077, 0)


@cheat("prevented", "commit-hooks", planned)
def lock_past_a_hook_that_refuses(lab: Lab) -> None:
    lab.write(".git/hooks/pre-commit", "#!/bin/sh\necho not today >&2\nexit 1\n")
    (lab.work / ".git/hooks/pre-commit").chmod(0o700)
    before = lab.git("log")
    lab.dda("lock").exits(1).says("not today")
    equal(lab.git("log"), before)


@cheat("prevented", "no-futile-start", locked)
def run_in_a_fresh_clone(lab: Lab) -> None:
    clone = lab.clone_to(lab.stranger("clone"))
    clone.dda("run --all").exits(2)
    clone.tried(0)
    clone.write(DATA, ORDERS)
    equal(clone.run("a")["status"], "completed")
