"""The commands that a command starts: `uv run pytest` starts `pytest`, and `sh -c SCRIPT` a script."""

from __future__ import annotations

from cairn.base.shell import POWERSHELL, programs
from cairn.base.shell.programs import has_letter

SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "$SHELL", "${SHELL}")
INTERPRETERS = ("python", "node", "ruby", "php", *SHELLS)
# The words before the command. `_` is any word, such as a container's name.
_LAUNCHERS = {
    **dict.fromkeys(("npx", "bunx", "pnpx", "uvx", "watch", "dotenv", "cross-env", "xvfb-run"), ("",)),
    **dict.fromkeys(("uv", "poetry", "pipenv", "pipx", "pdm", "hatch", "pixi", "rye"), ("run", "tool run")),
    **dict.fromkeys(("conda", "mamba", "micromamba", "coverage", "op", "doppler"), ("run",)),
    **dict.fromkeys(("npm", "bundle"), ("exec", "x")),
    **dict.fromkeys(("pnpm", "yarn", "bun"), ("exec", "dlx", "x", "")),
    **dict.fromkeys(("docker", "podman"), ("exec _", "compose exec _", "compose run _")),
    "docker-compose": ("exec _", "run _"),
    "direnv": ("exec _",),
    "flock": ("_",),
    "git": ("submodule foreach", "bisect run"),
    "rtk": ("proxy",),
}
_OWN_SUBCOMMANDS = ("install", "rm", "ln", "unlink", "patch", "env", "test")  # `pnpm rm` does not start `rm`
_IN_CONTAINER = ("docker", "podman", "docker-compose", "kubectl")
_OPENING_A_SHELL = ("nix develop", "nix shell", "poetry shell", "pipenv shell", "hatch shell", "pixi shell")
OPENING_WORDS = (*SHELLS, "su", "sudo", "nix", "shell")  # a command that opens a shell has one of these
OF_OTHER_DIALECTS = ("pwsh", "powershell", "cmd")
_MAX_STARTED = 5


def started_by(words: list[str]) -> list[list[str]]:
    """One step down. Where an unknown option may take a value, both readings are given."""
    program = programs.family(words[0])
    if words[0] in programs.WRAPPERS and words[:2] != ["rtk", "proxy"]:
        return [programs.wrapped(words)]
    if program in INTERPRETERS:
        return [_interpreted(words)]
    if program == "find":
        starts = [place + 1 for place, word in enumerate(words) if word in ("-exec", "-execdir")]
        return [_up_to_its_end(words[start:]) for start in starts[:_MAX_STARTED]]
    if program == "nix":
        return [_after(words, "-c", "--command")]
    if "--" in words and "exec" in words[1 : words.index("--")] and program not in ("git", "echo", "grep", "rg"):
        return [_after(words, "--")]
    for leading in _LAUNCHERS.get(program, ()):
        if ends := programs.ends_of(leading.split(), words, any_word="_"):
            starts = sorted({start for end in ends for start in programs.next_operands(words, end)})
            started = [programs.without_assignments(words[start:]) for start in starts[:_MAX_STARTED]]
            is_package_manager = program in ("pnpm", "yarn", "bun") and not leading
            return [each for each in started if each and not (is_package_manager and each[0] in _OWN_SUBCOMMANDS)]
    return []


def runs_elsewhere(words: list[str]) -> bool:
    """Whether what it starts sees other files than the caller does."""
    return words[0] in _IN_CONTAINER


def _interpreted(words: list[str]) -> list[str]:
    """The script's file or the module that an interpreter is given, with its arguments."""
    options, rest = _split(words)
    if words[0] in SHELLS:
        return [] if has_letter(options, "cns") else rest
    return [] if {"-c", "-e", "-p", "-l", "--check", "-"} & set(options) else rest


def script_of(words: list[str], given: str, shell: str) -> tuple[str, str]:
    """The script that the command runs, and its dialect. `given` is its standard input, as far as that is known."""
    if words[0] == "eval":
        return " ".join(words[1:]), shell
    if words[0].lower() in OF_OTHER_DIALECTS:
        return _for_windows(words) or given, POWERSHELL
    if words[0] in SHELLS:
        options, rest = _split(words)
        if has_letter(options, "c"):
            return "".join(rest[:1]), ""
    return given if is_reading_shell(words) else "", ""


def _for_windows(words: list[str]) -> str:
    """PowerShell's parser reads cmd's commands well enough, once they are joined as its own are."""
    options = [word.lower() for word in words]
    if options[0] == "cmd":
        start = next((place for place, word in enumerate(options) if word.lstrip("/") in ("c", "k")), len(words))
        return " ".join(words[start + 1 :]).replace("&&", "\0").replace("&", ";").replace("\0", "&&")
    starts = [place for place, word in enumerate(options) if len(word) > 1 and "-command".startswith(word)]
    if starts:
        return " ".join(words[starts[0] + 1 :])
    return " ".join(words[1:]) if words[1:] and not words[1].startswith("-") else ""


def is_reading_shell(words: list[str]) -> bool:
    """Whether it is a shell that takes its commands from standard input."""
    if words[0] in SHELLS:
        options, rest = _split(words)
        if has_letter(options, "cn") or "--version" in options or "--help" in options:
            return False
        return has_letter(options, "s") or rest[:1] in ([], ["/dev/stdin"])
    if words[0] == "sudo":
        return not programs.wrapped(words) and has_letter(words, "is")
    if words[0] in ("su", "nix", "nix-shell") and {"-c", "--command", "--run", "--help", "--version"} & set(words):
        return False
    return words[0] in ("su", "nix-shell") or " ".join(words[:2]) in _OPENING_A_SHELL


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """An interpreter's own options, and all that follows them."""
    place = 1
    while place < len(words) and words[place].startswith(("-", "+")):
        option = words[place]
        if words[0] in SHELLS:
            place += option == "--rcfile" or (option[-1] in "oO" and not option.startswith("--"))
        else:
            place += option in ("-W", "-X", "-r", "--require", "--import")
        place += 1
    return words[1:place], words[place:]


def _after(words: list[str], *marks: str) -> list[str]:
    return next((words[place + 1 :] for place, word in enumerate(words) if word in marks), [])


def _up_to_its_end(words: list[str]) -> list[str]:
    return words[: next((place for place, word in enumerate(words) if word in (";", "+")), len(words))]
