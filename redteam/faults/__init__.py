"""Accidents. No result that was shown is lost, no workdir is wedged, and none is called tampering."""

from ..bench import Bench, Probe
from . import checkouts, disk, kills, limits, writers


def probes(bench: Bench) -> list[Probe]:
    return kills.probes(bench) + disk.PROBES + writers.PROBES + checkouts.PROBES + limits.PROBES
