"""Suites that drive the real dda binary on scratch repositories of their own.

`cheats` tries shortcuts, `faults` causes accidents, and `certify` shows that the cheats can fail.
"""
