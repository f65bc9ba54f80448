import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from bench.harness import launcher_at
from cairn.core.session import earlier
from tests.kit import copilot_driver, opencode2_driver, opencode_driver
from tests.kit.claude_driver import Claude
from tests.kit.codex_driver import Codex
from tests.kit.mock_anthropic import MockAnthropic
from tests.kit.mock_chat import MockChat
from tests.kit.mock_responses import MockResponses
from tests.support import browser
from tests.support.user import LAUNCHER, PYTHON_PATH, ROOT, User

LAST_RELEASE = "65a7c78"
HOST_FIXTURES = {"claude", "make_codex", "copilot", "opencode", "opencode2"}
MEMORY_DISK = "/dev/shm"
KIT_PACKAGES = ROOT / "tests" / "kit" / "node_modules"


def pytest_configure():
    """Cairn syncs what it writes, which can make a test five times slower on a disk than in memory."""
    if os.path.isdir(MEMORY_DISK):
        disk = os.statvfs(MEMORY_DISK)
        if not disk.f_flag & os.ST_NOEXEC and disk.f_bavail * disk.f_frsize > 3 << 30:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY_DISK)


@pytest.fixture(autouse=True)
def no_real_home(tmp_path, monkeypatch):
    """Code that runs inside the test's process must not find this machine's state or hosts either."""
    for name in [
        name for name in os.environ if name.startswith(("CAIRN", "CLAUDE", "CODEX", "COPILOT", "OPENCODE", "XDG_"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session", autouse=True)
def warm_bytecode(tmp_path_factory):
    cache = tmp_path_factory.mktemp("bytecode")
    everything = "import importlib, pkgutil, cairn\nfor module in pkgutil.walk_packages(cairn.__path__, 'cairn.'):\n"
    everything += "    module.name.endswith('__main__') or importlib.import_module(module.name)"
    subprocess.run(
        [sys.executable, "-E", "-S", "-X", f"pycache_prefix={cache}", "-c", everything], cwd=ROOT, check=True
    )
    User.bytecode = cache


@pytest.fixture(autouse=True)
def through_the_launcher(request, monkeypatch):
    """For a test that is marked `launcher`, or has a real host. The others start no process at a first start either."""
    if any(map(request.node.get_closest_marker, ("launcher", "host"))):
        monkeypatch.setattr(User, "launcher", LAUNCHER)
    else:
        monkeypatch.setattr(earlier, "have_read", lambda workspace, is_watched: None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not HOST_FIXTURES.isdisjoint(item.fixturenames):
            item.add_marker("host")
        if "chromium" in item.fixturenames:
            item.add_marker("browser")


@pytest.fixture
def user(tmp_path):
    """Hooks hide their failures, so a test fails on any that it has not taken out of the log."""
    user = User(tmp_path.resolve() / "home")
    yield user
    assert user.errors() == ""


@pytest.fixture
def unlucky(tmp_path):
    """A user whose error log is expected to fill."""
    return User(tmp_path.resolve() / "home")


def require(path, what):
    if not path or not os.path.exists(path):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"NOT TESTED: {what} is missing")
    return str(path)


def host_binary(name):
    return require(KIT_PACKAGES / ".bin" / name, f"{name} (./scripts/test gets it with npm)")


def shared(*parts):
    """Outside data stays beside the checkout."""
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        pytest.skip(f"the sample {'/'.join(parts)} is not beside this checkout")
    return path


def package_index_settings():
    """What pip needs to reach its index from a home made from scratch."""
    found = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_CERT"))}
    return {"PIP_CONFIG_FILE": _PIP_FILE, **found} if _PIP_FILE else found


_PIP_FILE = next(filter(os.path.exists, map(os.path.expanduser, ("~/.config/pip/pip.conf", "~/.pip/pip.conf"))), None)


@pytest.fixture
def tmux():
    require(shutil.which("tmux"), "tmux")


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    """The folder of a python3 that has neither pip, jsonschema nor pyyaml."""
    folder = tmp_path_factory.mktemp("bare")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", str(folder)], check=True)
    return folder / "bin"


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git copy of the working tree, as a user's host would fetch it."""
    folder = tmp_path_factory.mktemp("repository") / "cairn"
    junk = shutil.ignore_patterns(".git", ".venv*", "node_modules", "__pycache__", ".*_cache", ".measured", "dist")
    shutil.copytree(ROOT, folder, ignore=junk)
    author = User(folder.parent / "home", project=folder)
    for command in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-q", "-m", "Copy"]):
        author.git(*command)
    return folder


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The launcher of the last release, to make data with."""
    try:
        return launcher_at(LAST_RELEASE, tmp_path_factory.mktemp("released"))
    except subprocess.CalledProcessError:
        pytest.skip("the last release is not in this checkout's history")


@pytest.fixture
def anthropic():
    with MockAnthropic() as api:
        yield api


@pytest.fixture
def claude(tmp_path, anthropic):
    """The real Claude Code. `claude.user` runs Cairn's commands in its home and project."""
    binary = host_binary("claude")
    host = Claude(binary, tmp_path / "Zoë O'Neil (work)", anthropic)
    (host.root / "programs").mkdir()
    (host.root / "programs" / "claude").symlink_to(binary)
    folders = [
        PYTHON_PATH,
        host.root / "programs",
        os.path.dirname(shutil.which("tmux") or "/bin/"),
    ]
    host.env["PATH"] = os.pathsep.join(map(str, [*folders, "/usr/bin", "/bin"]))
    host.user = User(host.home, host.project, host.env)
    yield host
    assert host.user.errors() == ""


@pytest.fixture
def responses():
    with MockResponses() as api:
        yield api


@pytest.fixture
def make_codex(responses):
    """The real Codex. Its sandbox treats /tmp as writable, so its home must be elsewhere."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as root:
        made = []

        def make(name="Zoë O'Neil (work)", **options):
            host = Codex(binary := host_binary("codex"), Path(root, name), responses, **options)
            (programs := host.home.parent / "programs").mkdir()
            (programs / "codex").symlink_to(binary)
            host.env["PATH"] = f"{programs}:{host.env['PATH']}"
            host.user = User(host.home, host.project, host.env)
            made.append(host)
            return host

        yield make
        assert [host.user.errors() for host in made] == [""] * len(made)


@pytest.fixture
def codex(make_codex):
    """With Cairn installed and its hooks approved, and compactions encrypted."""
    host = make_codex(remote_compaction=True)
    host.user.run("install", "--host", "codex")
    host.trust_hooks()
    return host


def packaged(pattern):
    """The plainest build of a program that the kit's packages hold."""
    found = sorted(KIT_PACKAGES.glob(pattern), key=lambda path: len(str(path)))
    return require(found and found[0], f"{pattern} (./scripts/test gets it with npm)")


def with_user(host, **programs):
    """Its PATH has no other host, and `host.user` runs Cairn's commands in its home and project."""
    folder = host.root / "programs"
    folder.mkdir(exist_ok=True)
    for name, program in programs.items():
        (folder / name).unlink(missing_ok=True)  # two versions of a host may share a home
        (folder / name).symlink_to(program)
    host.env["PATH"] = os.pathsep.join([PYTHON_PATH, str(folder), "/usr/bin", "/bin"])
    host.user = User(host.home, host.project, host.env)
    return host


@pytest.fixture(scope="session")
def copilot_cache(tmp_path_factory):
    """Copilot unpacks itself at its first start."""
    return tmp_path_factory.mktemp("copilot")


@pytest.fixture
def copilot(tmp_path, copilot_cache):
    with MockChat(copilot_driver.COMPACT_MARKER) as api:
        host = copilot_driver.Copilot(host_binary("copilot"), tmp_path / "Zoë O'Neil (copilot)", api, copilot_cache)
        yield with_user(host, copilot=host.binary, node=shutil.which("node"))
    assert host.user.errors() == ""


@pytest.fixture
def opencode(tmp_path):
    binary = packaged("opencode-*-*/bin/opencode")  # npm may refuse to run the script that links it
    ripgrep = packaged("@openai/codex-*/vendor/*/*/rg")  # without one, OpenCode would try to download it
    with MockChat(opencode_driver.COMPACT_MARKER) as api:
        host = opencode_driver.OpenCode(binary, tmp_path / "Zoë O'Neil (opencode)", api)
        yield with_user(host, opencode=binary, rg=ripgrep)
    assert host.user.errors() == ""


@pytest.fixture
def opencode2(tmp_path):
    binary, ripgrep = packaged("@opencode/cli-*/bin/opencode"), packaged("@openai/codex-*/vendor/*/*/rg")
    with MockChat(opencode2_driver.COMPACT_MARKER) as api:
        host = opencode2_driver.OpenCode2(binary, tmp_path / "Zoë O'Neil (opencode)", api)
        yield with_user(host, opencode=binary, rg=ripgrep)
    assert host.user.errors() == ""


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright  # slow to import

    require(browser.PATH, "Chromium")
    with sync_playwright() as playwright:
        program = browser.chromium(playwright)
        yield program
        program.close()


@pytest.fixture
def open_page(chromium):
    """Any request, message or error of the page fails the test."""
    faults, pages = [], []

    def show(path, width=1100, **options):
        page = chromium.new_page(viewport={"width": width, "height": 800}, **options)
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield show
    for page in pages:
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
        page.close()
    assert faults == []
