"""Accidents. None loses a result that was shown, wedges a workdir or is called tampering."""

from ..bench import Bench, Probe
from . import checkouts, custodians, disk, kills, leftovers, limits, writers


def probes(bench: Bench) -> list[Probe]:
    interrupted = kills.probes(bench) + disk.probes(bench) + leftovers.probes(bench)
    interrupted += custodians.probes(bench)
    return interrupted + writers.PROBES + checkouts.PROBES + limits.PROBES
