"""Uses the page as a reader would, and prints what it showed. Usage: page.py PAGE STEP...

A step is `stop`, or a file to choose.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

file, *steps = sys.argv[1:]
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), chromium_sandbox=os.getuid() != 0
    )
    context = browser.new_context(viewport={"width": 360, "height": 740}, offline=True)
    page, problems = context.new_page(), []
    page.set_default_timeout(600_000)
    context.on("request", lambda it: problems.append(it.url) if it.url[:4] == "http" else None)
    page.on("console", lambda it: problems.append(it.text) if it.type == "error" else None)
    page.on("pageerror", lambda it: problems.append(str(it)))
    page.on("dialog", lambda it: (problems.append(it.message), it.dismiss()))
    page.goto(Path(file).as_uri())

    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if step == "stop":
            page.get_by_text("replaying…").wait_for()
            expect(page.get_by_role("button", name="Stop")).to_be_focused()
            page.keyboard.press("Enter")
        else:
            page.set_input_files("#files", step)
        if following != "stop":
            page.locator("body:not([data-state=checking])").wait_for()

    shown = {"line": page.inner_text("#status"), "text": page.inner_text("main")}
    shown["runs"] = page.locator("#runs td:last-child").all_text_contents()
    shown["digests"] = page.text_content("#digests")
    if page.locator(".claim").count():
        page.locator(".claim").first.press("Enter")
        shown["card"] = page.locator(".run:target, .run:has(:target)").inner_text()
    if page.evaluate("document.documentElement.scrollWidth") > 360:
        problems.append("it is wider than a phone")
    if page.locator("#report script, #report [onerror], #report [onload]").count():
        problems.append("the report holds a script")
    print(json.dumps({**shown, "problems": problems}))
