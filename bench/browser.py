"""Times the staff's pages in Chromium, in milliseconds."""

import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from holdout.course import Course

UNTIL_PAINTED = """
new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))
"""
MARK_AND_SEE_THE_NEXT = """
new Promise((done, fail) => {
    const start = performance.now(), paper = document.getElementById("paper");
    paper.dispatchEvent(new KeyboardEvent("keydown", {key: "1", bubbles: true}));
    setTimeout(() => fail("The next answer never came."), 10000);
    new MutationObserver((_, observer) => {
        if (paper.getAttribute("aria-busy") === "true") return;
        observer.disconnect();
        paper.offsetHeight;  // Forces the layout.
        done(performance.now() - start);
    }).observe(paper, {attributes: true});
})
"""


def time_pages(course: Course, lab: str, answers: int) -> tuple[float, float]:
    """Opening the class page, and the median from a mark's key to the next answer."""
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
            page.wait_for_selector("#paper[aria-busy=false]")
            marking = [page.evaluate(MARK_AND_SEE_THE_NEXT) for _ in range(answers)]
        finally:
            review.terminate()
    return opening, statistics.median(marking)
