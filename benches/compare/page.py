"""The page in Chromium, from the choice of a bundle to the verdict, against `dda verify`."""

import os
import shutil
import sys
import time
from functools import partial
from pathlib import Path

from .analysis import Bench
from .measure import Cost, best_of, measure, show


def against_the_command(bench: Bench) -> None:
    for language in ("sql", "python"):
        bundle = exported(bench, language)
        command = partial(bench.measure, bench.dda, "verify", bundle)
        ours, page = best_of(3, command, partial(in_chromium, bundle))
        print(f"the example in {language}, a bundle of {bundle.stat().st_size / 1e6:.1f} MB")
        show("dda verify", ours)
        print(f"the page: {page.seconds:.3g} s, which is {page.seconds / ours.seconds:.1f}x")


def first_verify(bench: Bench) -> None:
    """On a machine that has compiled nothing, and has no engine of its own."""
    for language in ("sql", "python"):
        command: list[str | Path] = [bench.dda, "verify", exported(bench, language)]
        environment = {**os.environ, "DDA_CACHE_DIR": str(bench.folder())}
        for turn in ("first", "second"):
            show(
                f"the {turn} verify of the example in {language}",
                measure(command, bench.scratch, environment),
            )


def exported(bench: Bench, language: str) -> Path:
    folder = bench.folder()
    environment = {**os.environ, "DDA_STATE_DIR": str(bench.folder())}
    bundle = bench.folder() / "it.zip"
    for step in (["init", f"--example={language}"], ["go"], ["export", str(bundle)]):
        measure([bench.dda, *step], folder, environment)
    return bundle


def in_chromium(bundle: Path) -> Cost:
    """In a new browser, which has compiled nothing."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.getuid() != 0
        )
        page = browser.new_page()
        page.goto(Path(os.environ["DDA_TEST_PAGE"]).as_uri())
        began = time.perf_counter()
        page.set_input_files("#files", bundle)
        page.wait_for_function("() => document.body.dataset.state != 'checking'", timeout=0)
        seconds = time.perf_counter() - began
        if page.inner_text("#status") != "verify: ok":
            sys.exit(page.inner_text("main"))
    return Cost(seconds, 0, 0, "")
