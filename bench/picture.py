"""Takes the manual's picture of the viewer, from a made-up project. Needs the test dependencies and Chromium."""

import random
import tempfile
import time

from playwright.sync_api import sync_playwright

from bench.harness import ROOT
from cairn.base.plumbing import clock
from tests.support.browser import chromium
from tests.support.transcripts import Transcript
from tests.support.user import User

BRIEF = """Task: Move the job queue to Postgres
## Decisions
- Queue jobs in Postgres
  - Why: Redis lost jobs on failover
## Next steps
- Port the worker
"""
REQUESTS = [
    "Move the job queue from Redis to Postgres.",
    "Never edit migrations/ by hand.",
    "Keep `QUEUE_TIMEOUT=45` as it is.",
    "Port the worker next.",
]


def main():
    with tempfile.TemporaryDirectory() as root, sync_playwright() as playwright:
        user, rng, now = User(root), random.Random(1), time.time() - 80 * 120
        transcript = Transcript(user, "7c5fb72c")
        user.start("7c5fb72c")
        for context, (turns, step) in enumerate([(34, 4400), (28, 5200), (16, 5600)]):
            tokens = 18_000
            for turn in range(turns):
                transcript.common["timestamp"] = clock.iso(now := now + 120)
                transcript.said("Working.", tokens := tokens + int(step * rng.uniform(0.1, 1.9)))
                if turn == 2:
                    transcript.typed(*REQUESTS[3 * context : 3 * context + 3])
                    transcript.said("The claim query came in with commit 4f9c2ab17e05d3c8.", tokens)
                    transcript.edited(f"queue/{'worker' if context else 'claim'}.py").ran("pytest tests/queue -q")
            if context < 2:
                user.compact("7c5fb72c", "")
                transcript.compacted("Changed queue/claim.py and queue/worker.py.", tokens + 4000)
        user.handoff(BRIEF, "7c5fb72c")
        user.save("Jobs must be idempotent")
        user.run("rule", "add", "Do not push yet", "--command", "git push", "--session", "7c5fb72c")
        user.run("view", "--out", page_path := user.home / "view.html")
        page = chromium(playwright).new_page(viewport={"width": 960, "height": 1120}, device_scale_factor=1.5)
        page.goto(page_path.as_uri())
        page.locator(".mark").first.hover(force=True)
        page.screenshot(path=ROOT / "docs" / "view.png", full_page=True)


if __name__ == "__main__":
    main()
