"""How quickly the viewer opens and filters, on a real project's sessions and on ten copies of them."""

import gzip
import re
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench import sessions
from bench.harness import Home, seconds
from tests.support.browser import chromium

PROJECT = "context-evaluator"
TYPED = "remediation history"
_KEYSTROKE = """text => {
  const start = performance.now(), filter = document.querySelector("input");
  filter.value = text;
  filter.dispatchEvent(new Event("input"));
  document.body.offsetHeight;
  return performance.now() - start;
}"""


def write_copies(folder, copies):
    folder.mkdir()
    for path in sessions.paths(f"{PROJECT}/*.jsonl.gz"):
        content = gzip.decompress(path.read_bytes())
        for number in range(copies):
            renamed = re.sub(rb'("sessionId": ?")', rb"\g<1>%d-" % number, content)
            (folder / f"{number}-{path.stem}").write_bytes(renamed)


def measure(browser, copies):
    with tempfile.TemporaryDirectory() as root:
        home = Home(root)
        write_copies(home.root / "copies", copies)
        home.run("import", home.root / "copies")
        path = Path(root, "view.html")
        writing = seconds(lambda: home.run("view", "--out", path))
        page = browser.new_page()
        opening = seconds(lambda: (page.goto(path.as_uri()), page.wait_for_selector("polyline")))
        count = page.evaluate("data.sessions.length")
        keystrokes = [page.evaluate(_KEYSTROKE, TYPED[: length + 1]) for length in range(len(TYPED))]
        print(
            f"{count} sessions, {path.stat().st_size / 1e6:.1f} MB: written in {writing:.1f} s, "
            f"open in {opening:.2f} s, slowest keystroke {max(keystrokes):.0f} ms"
        )


def main(arguments):
    sessions.require()
    with sync_playwright() as playwright:
        browser = chromium(playwright)
        for copies in map(int, arguments or (1, 10)):
            measure(browser, copies)


if __name__ == "__main__":
    main(sys.argv[1:])
