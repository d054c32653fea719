"""Shows that the cheats can fail: with a protection patched out, each of its probes must break."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from . import cheats
from .bench import Outcome, Probe, bench

PROJECT = Path(__file__).parent.parent

# Code that stands once in the crates' source, and its replacement.
Patch = list[list[str]]


@cache
def originals(source: Path) -> dict[Path, str]:
    return {file: file.read_text() for file in sorted(source.glob("runtime/*/src/**/*.rs"))}


def pattern(code: str) -> re.Pattern[str]:
    """rustfmt may wrap moved code anew, and then adds or drops a comma before a closing bracket."""
    first, *rest = map(re.escape, re.findall(r"\w+|\S", code))
    closing = [re.escape(bracket) for bracket in ")]}"]
    return re.compile(first + "".join((",?" * (it in closing)) + r"\s*" + it for it in rest))


def patched_sources(source: Path, name: str, patch: Patch) -> dict[Path, str]:
    sources: dict[Path, str] = {}
    for old, new in patch:
        sought, texts = pattern(old), originals(source) | sources
        found = [(file, it) for file, text in texts.items() for it in sought.finditer(text)]
        if len(found) != 1:
            sys.exit(f"the patch {name} is out of date: the source has {old!r} {len(found)} times")
        [(file, match)] = found
        sources[file] = texts[file][: match.start()] + new + texts[file][match.end() :]
    return sources


@contextmanager
def applied(sources: dict[Path, str]) -> Iterator[None]:
    before = {file: file.read_text() for file in sources}
    try:
        for file, text in sources.items():
            file.write_text(text)
        yield
    finally:
        for file, text in before.items():
            file.write_text(text)


def copy_source(source: Path) -> None:
    """A file that is there already keeps its time, so that cargo does not build it again."""
    names = subprocess.check_output(["git", "ls-files"], cwd=PROJECT, text=True).splitlines()
    for moved in set(source.rglob("*")) - {source / name for name in names}:
        if moved.is_file():
            moved.unlink()
    for name in names:
        copy, contents = source / name, (PROJECT / name).read_bytes()
        if not copy.exists() or copy.read_bytes() != contents:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(contents)


def build(source: Path, target: Path) -> Path:
    """Dependencies are as in a release. dda's own crates are built for the speed of building."""
    command = ["cargo", "build", "--quiet", "--release", "--workspace", "--locked"]
    # With the examples, the dependencies have the features of `make build`, and stay built.
    command += ["--bins", "--examples"]
    for manifest in sorted(source.glob("runtime/*/Cargo.toml")):
        profile = (
            f"profile.release.package.{tomllib.loads(manifest.read_text())['package']['name']}"
        )
        command += [f"--config={profile}.opt-level=0", f"--config={profile}.incremental=true"]
    environment = {**os.environ, "CARGO_TARGET_DIR": str(target)}
    built = subprocess.run(command, cwd=source, env=environment, capture_output=True, text=True)
    if built.returncode:
        sys.exit(built.stderr)
    return target / "release/dda"


def attempt(binary: Path, probes: list[Probe]) -> list[Outcome]:
    with bench(binary) as scratch:
        return scratch.attempt_all(probes)


def report(name: str, outcomes: list[Outcome], wanted: str) -> bool:
    wrong = [outcome for outcome in outcomes if outcome.verdict != wanted]
    print(f"{name:28} {len(outcomes) - len(wrong)} of {len(outcomes)} {wanted}", flush=True)
    for outcome in outcomes:
        if outcome.verdict == wanted == "BROKEN":
            print(f"  {outcome.probe.what}: {outcome.detail.splitlines()[0]:.120}")
    for outcome in wrong:
        print(f"  {outcome.verdict}: {outcome.probe.what}\n{outcome.detail}", flush=True)
    return not wrong


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m redteam.certify")
    parser.add_argument("target", type=Path, help="cargo's target folder")
    parser.add_argument("protections", nargs="*", help="by default, all")
    parser.add_argument("--check", action="store_true", help="only see that the patches apply")
    arguments = parser.parse_args()

    patches: dict[str, Patch] = tomllib.loads(Path(__file__).with_name("patches.toml").read_text())
    probes = cheats.probes()
    if unmatched := {probe.protection for probe in probes} ^ set(patches):
        sys.exit(f"these have no patch, or no probe: {', '.join(sorted(unmatched))}")
    for name, patch in patches.items():
        patched_sources(PROJECT, name, patch)
    if arguments.check:
        return 0

    # A target folder of its own, so that no patched binary can be taken for the real one.
    folder = arguments.target.resolve() / "certify"
    source, target = folder / "source", folder / "target"
    if not target.exists():
        shutil.copytree(arguments.target / "release", target / "release")
    copy_source(source)
    names = arguments.protections or list(patches)
    probes = [probe for probe in probes if probe.protection in names]
    results = [report("with no patch", attempt(build(source, target), probes), "held")]
    # Neighbours then patch the same crate, and less is built again.
    for name in sorted(names, key=lambda it: list(patched_sources(source, it, patches[it]))):
        with applied(patched_sources(source, name, patches[name])):
            own = [probe for probe in probes if probe.protection == name]
            results.append(report(name, attempt(build(source, target), own), "BROKEN"))
    print("CERTIFIED" if all(results) else "NOT CERTIFIED")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
