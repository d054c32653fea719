import argparse
import signal
import sys
from pathlib import Path

from . import cheats, faults
from .bench import bench, print_table

# A job in the background ignores Ctrl-C, and so would the programs that are sent it.
signal.signal(signal.SIGINT, signal.default_int_handler)

parser = argparse.ArgumentParser(prog="python3 -m redteam")
parser.add_argument("suite", choices=["cheats", "faults"])
parser.add_argument("binary", type=Path)
parser.add_argument("words", nargs="?", default="", help="only the probes whose row holds these")
arguments = parser.parse_args()

with bench(arguments.binary) as scratch:
    probes = cheats.probes() if arguments.suite == "cheats" else faults.probes(scratch)
    outcomes = scratch.attempt_all(probe for probe in probes if arguments.words in probe.what)
sys.exit(0 if print_table(arguments.suite[:-1], outcomes) else 1)
