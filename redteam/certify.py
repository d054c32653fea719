"""Shows that the cheats can fail: with a protection patched out, each of its probes must break."""

import argparse
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import cheats
from .bench import Outcome, Probe, bench

PROJECT = Path(__file__).parent.parent

# A file below runtime/, a text that stands in it once, and its replacement.
Patch = list[list[str]]


def patched_sources(source: Path, name: str, patch: Patch) -> dict[Path, str]:
    sources: dict[Path, str] = {}
    for path, old, new in patch:
        file = source / "runtime" / path
        text = sources.get(file) or file.read_text()
        if text.count(old) != 1:
            sys.exit(f"the patch {name} is out of date: {path} has {old!r} {text.count(old)} times")
        sources[file] = text.replace(old, new)
    return sources


@contextmanager
def applied(sources: dict[Path, str]) -> Iterator[None]:
    originals = {file: file.read_text() for file in sources}
    try:
        for file, text in sources.items():
            file.write_text(text)
        yield
    finally:
        for file, text in originals.items():
            file.write_text(text)


def copy_source(source: Path) -> None:
    """A file that is there already keeps its time, so that cargo does not build it again."""
    for name in subprocess.check_output(["git", "ls-files"], cwd=PROJECT, text=True).splitlines():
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
    for name in names:
        with applied(patched_sources(source, name, patches[name])):
            own = [probe for probe in probes if probe.protection == name]
            results.append(report(name, attempt(build(source, target), own), "BROKEN"))
    print("CERTIFIED" if all(results) else "NOT CERTIFIED")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
