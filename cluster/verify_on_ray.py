"""Verifies a bundle on a Ray cluster: a task a shard, and then `dda verify --merge` here.

Every node needs dda. The output and the exit code are those of the merge.
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import ray

RETRIES = 3


def verify_shard(bundle: bytes, command: list[str], cpus: int) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "bundle.zip")
        file.write_bytes(bundle)
        environment = os.environ | {"RAYON_NUM_THREADS": str(cpus)}
        done = subprocess.run([*command, file], env=environment, stdout=subprocess.PIPE)
    # A failed check has its JSON too. Only a killed process has none, and is worth another try.
    if done.returncode < 0:
        raise ChildProcessError(f"dda was killed by signal {-done.returncode}")
    return done.stdout


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--address", help="the cluster's; `local` starts one on this machine")
    parser.add_argument("--shards", type=int, help="by default, as many as can run at once")
    parser.add_argument("--cpus", type=int, default=2, help="for each shard; 2 by default")
    parser.add_argument("--dda", default="dda", help="the program, here and on every node")
    parser.add_argument("--deep", action="store_true")
    parser.add_argument("--data", action="append", default=[], metavar="ALIAS=PATH")
    parser.add_argument("--trust", metavar="FILE")
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    if not given.bundle.is_file():
        parser.error(f"there is no file {given.bundle}; `dda export` writes a bundle")
    if given.cpus < 1 or not (given.shards is None or 1 <= given.shards <= 10_000):
        parser.error("--cpus is at least 1, and --shards from 1 to 10,000")
    return given


def main() -> int:
    given = options()
    ray.init(given.address, logging_level=logging.WARNING, log_to_driver=False)
    # A task that asks for more than any node has would wait for ever.
    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    cpus = min(given.cpus, int(max(node["Resources"].get("CPU", 1) for node in nodes)))
    count = given.shards or max(1, int(ray.cluster_resources().get("CPU", 0)) // cpus)
    retries = {"max_retries": RETRIES, "retry_exceptions": [ChildProcessError]}
    task = ray.remote(verify_shard).options(num_cpus=cpus, **retries)
    verify = [given.dda, "verify", *["--deep"] * given.deep]
    each = [*verify, "--json", *(f"--data={copy}" for copy in given.data)]
    bundle = ray.put(given.bundle.read_bytes())
    tasks = [task.remote(bundle, [*each, f"--shard={i + 1}/{count}"], cpus) for i in range(count)]
    try:
        results = ray.get(tasks)
    except ray.exceptions.RayError as error:
        print(f"error: a shard could not be run: {error}", file=sys.stderr)
        print(f"  fix: check that every node can run {given.dda}", file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"shard-{index + 1}.json") for index in range(count)]
        for file, result in zip(files, results, strict=True):
            file.write_bytes(result)
        verify += ["--json"] * given.json + ([f"--trust={given.trust}"] if given.trust else [])
        return subprocess.run([*verify, given.bundle.resolve(), "--merge", *files]).returncode


if __name__ == "__main__":
    sys.exit(main())
