"""Prints the licences of the crates that a release is built from, each distinct text once."""

import json
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
PREFIXES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def main() -> None:
    host = output("rustc", "--print", "host-tuple").strip()
    users: dict[str, set[str]] = {}
    for workspace, target in ((".", host), ("guest-sdk/sql", "wasm32-wasip1")):
        flags = ["--locked", "--format-version=1", f"--filter-platform={target}"]
        manifest = PROJECT / workspace / "Cargo.toml"
        metadata = json.loads(output("cargo", "metadata", *flags, "--manifest-path", manifest))
        for crate in (crate for crate in metadata["packages"] if crate["source"]):
            files = sorted(Path(crate["manifest_path"]).parent.iterdir())
            notices = [
                one for one in files if one.is_file() and one.name.upper().startswith(PREFIXES)
            ]
            texts = [notice.read_text("utf-8", "replace").strip() for notice in notices]
            for text in texts or [f"Under {crate['license']}; the package holds no text of it."]:
                users.setdefault(text, set()).add(f"{crate['name']} {crate['version']}")
    for text, crates in users.items():
        print(f"==== {', '.join(sorted(crates))}\n\n{text}\n")


if __name__ == "__main__":
    main()
