"""What a sync folder adds to a session's start when nothing is new, with a year's data, and what exchanges take."""

import tempfile
import time
from pathlib import Path

from bench import fill
from bench.harness import Home, ratios, seconds
from cairn.base.plumbing import files

DECISIONS = 27_000  # with their briefs and other items, 35,100 rows
ROUNDS = 30


def main():
    with tempfile.TemporaryDirectory() as root:
        home, fresh, folder = Home(Path(root, "home")), Home(Path(root, "fresh")), Path(root, "folder")
        folder.mkdir()
        for each in (home, fresh):
            each.execute(["git", "remote", "add", "origin", "https://example.com/acme/app"])
        fill.decisions(home, DECISIONS)

        def sync(each):
            return seconds(lambda: each.execute(["env", f"CAIRN_SYNC_FOLDER={folder}", each.launcher, "sync"]))

        took = {"The first sending": sync(home), "The first receiving": sync(fresh)}
        sync(home)
        took["An exchange with nothing new"] = sync(home)
        spans = {"": [], str(folder): []}
        for number in range(ROUNDS):
            for setting, found in spans.items():
                home.env["CAIRN_SYNC_FOLDER"] = setting
                payload = home.payload(f"s{number}-{len(setting)}", source="startup")
                found.append(seconds(lambda payload=payload: home.run("hook", "session-start", stdin=payload)))
                time.sleep(0.3)  # so that no start meets the exchange of the one before
                with files.Lock(str(home.state / "projects" / "sync.lock"), 60):
                    pass
        _, bare = ratios(home, {}, 10)
        home.assert_no_errors()
    without, beside = (sorted(found)[len(found) // 2] for found in spans.values())
    print(f"A start with the folder takes {beside / without:.2f}× one without")
    for name, span in took.items():
        print(f"{name}: {span / bare:.0f}× a bare start ({span:.1f} s)")


if __name__ == "__main__":
    main()
