"""Shortcuts that a hurried analyst or agent might take, each with what has to come of it."""

from importlib import import_module

from ..bench import Probe
from .registry import CHEATS

TOPICS = (
    "question seeds blind replay rollbacks copies tiers approvals outside reviews reports bundles "
    "agents leaks rows notebooks rounds shuffles custodians"
)


def probes() -> list[Probe]:
    for topic in TOPICS.split():
        import_module(f".{topic}", __name__)
    return CHEATS
