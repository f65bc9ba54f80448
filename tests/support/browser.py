import shutil

_MAC = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
PATH = shutil.which("chromium") or shutil.which("google-chrome") or shutil.which(_MAC)


def chromium(playwright):
    return playwright.chromium.launch(executable_path=PATH, args=["--disable-background-networking", "--disable-quic"])


def written(owner, **options):
    path = owner.project.parent / "view.html"
    owner.run("view", "--out", path, **options)
    return path
