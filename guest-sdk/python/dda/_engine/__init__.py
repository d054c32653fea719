"""The runner. The engine's `_start` calls `step` until the process ends or an image is saved."""

from dda._engine import images, runner


def step() -> bytes:
    """Answers `>path` to have the memory saved, or `<path` to have it replaced by that image."""
    if images.held is None:
        images.prepare()
        return b">out/image"
    wanted = images.for_the_variant()
    if wanted != images.held:
        return f"<engine/images/{wanted}".encode()
    runner.run()
