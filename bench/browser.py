"""Times the staff's pages in Chromium, in milliseconds."""

import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from holdout.course import Course

UNTIL_PAINTED = """
new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))
"""
MARK_AND_SEE_THE_NEXT = """
new Promise((done, fail) => {
    const [paper, heading, who] = document.querySelectorAll("#paper, #heading, #who");
    const start = performance.now(), before = who.textContent;
    setTimeout(() => fail("The next answer never came."), 10000);
    new MutationObserver((_, observer) => {
        if (heading.hidden || who.textContent === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    }).observe(heading, {attributes: true, childList: true, subtree: true});
    paper.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
})
"""


def time_pages(course: Course, lab: str, answers: int) -> tuple[float, float]:
    """Opening the class page, and the median from Enter to the next answer, painted."""
    words = [str(Path(sys.executable).with_name("holdout")), "review", lab, "--no-browser"]
    with (
        sync_playwright() as playwright,
        subprocess.Popen(words, cwd=course.root, stdout=subprocess.PIPE, text=True) as review,
    ):
        try:
            address = re.findall(r"http://\S+", review.stdout.readline())[0]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto((course.root / "reports" / lab / "index.html").as_uri())
            opening = page.evaluate(UNTIL_PAINTED)
            page.goto(address)
            marking = [_mark_one(page) for _ in range(answers)]
        finally:
            review.terminate()
    return opening, statistics.median(marking)


def _mark_one(page: Page) -> float:
    page.wait_for_selector("#paper[aria-busy=false]")  # The last mark is saved.
    page.keyboard.press("1")
    return page.evaluate(MARK_AND_SEE_THE_NEXT)
