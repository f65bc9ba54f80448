"""Every command and flag. The help and the reference in docs/ are made from this table."""

from __future__ import annotations

from cairn import config, hosts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable
    from typing import Any

    Argument = tuple[str, dict[str, Any]]
    Handlers = dict[str, Callable[[Namespace], int | None]]  # by command; a handler may return an exit code


class Command:
    """`load` gives the handlers of the command's module. It is None where `main` runs the command itself."""

    def __init__(
        self, load: Callable[[], Handlers] | None, summary: str, *arguments: Argument, example: str = ""
    ) -> None:
        self.load = load
        self.summary = summary
        self.arguments = arguments
        self.example = example  # what follows the command's name


# Each module is imported only when one of its commands runs, so that `search` and `save` start quickly.


def _briefs() -> Handlers:
    from cairn.cli.handlers import briefs

    return {"handoff": briefs.handoff, "resume": briefs.resume}


def _ledger() -> Handlers:
    from cairn.cli.handlers import ledger

    return {
        "log": ledger.log,
        "preview": ledger.preview,
        "edit": ledger.edit,
        "archive": ledger.archive,
        "unarchive": ledger.unarchive,
    }


def _lookups() -> Handlers:
    from cairn.cli.handlers import lookups

    return {"search": lookups.search, "why": lookups.why, "get": lookups.get}


def _memories() -> Handlers:
    from cairn.cli.handlers import memories

    return {
        "init": memories.init,
        "save": memories.save,
        "pin": memories.pin,
        "render": memories.render,
        "check": memories.check,
        "rebuild": memories.rebuild,
        "promote": memories.promote,
    }


def _rules() -> Handlers:
    from cairn.cli.handlers import rules

    return {"rule": rules.rule}


def _stored_data() -> Handlers:
    from cairn.cli.handlers import stored_data

    return {"audit": stored_data.audit, "export": stored_data.export, "forget": stored_data.forget}


def _imports() -> Handlers:
    from cairn.cli.handlers import imports

    return {"import": imports.run}


def _viewer() -> Handlers:
    from cairn.cli.handlers import viewer

    return {"view": viewer.view}


def _settings() -> Handlers:
    from cairn.cli.handlers import settings

    return {"config": settings.configure}


def _zones() -> Handlers:
    from cairn.cli.handlers import zones

    return {
        "status": zones.status,
        "tab": zones.tab,
        "stop": zones.stop,
        "list": zones.list_sessions,
    }


def _panes() -> Handlers:
    from cairn.cli.handlers import panes

    return {"window": panes.window}


def _setup() -> Handlers:
    from cairn.cli.handlers import setup

    return {"install": setup.install, "uninstall": setup.uninstall, "doctor": setup.doctor}


def _demo() -> Handlers:
    from cairn.cli.handlers import demo

    return {"demo": demo.run}


def _value(name: str, help: str, **details: Any) -> Argument:
    return name, {"help": help, **details}


def _switch(name: str, help: str) -> Argument:
    return _value(name, help, action="store_true")


HIDDEN = "==SUPPRESS=="  # argparse's word for a flag that is not part of the interface
_PIN = _value(
    "--session", "a session's id or part of its path; by default this project's newest", metavar="ID", default=""
)
_HOST = _value("--host", "only this host", choices=hosts.NAMES)
_DRY_RUN = _switch("--dry-run", "say what would be done")
_YES = _switch("--yes", "do not ask")
_JSON = _switch("--json", "print JSON")
_QUOTE = _value(
    "--quote", "in an agent's shell: the user's words, where a rule is at stake", metavar="TEXT", default=""
)
_ID = _value("id", "an id, or a unique prefix of one", metavar="ID")
_IDS = _value("id", "ids, or unique prefixes", nargs="+", metavar="ID")
_ENTRY_KINDS = ("constraint", "decision", "discarded", "next_step", "open_question", "verbatim", "evidence", "brief")

COMMANDS = {
    "handoff": Command(
        _briefs,
        "Store a brief written in Markdown, JSON or YAML, or have one written.",
        _value("file", "the brief; - or nothing reads standard input", nargs="?", metavar="FILE"),
        _value("--session", "the session that it belongs to; with a mode, also the source", metavar="ID", default=""),
        _value(
            "--mode", "who writes the brief; by default you do", choices=("account", *config.MODES), default="account"
        ),
        _value("--source", "with a mode: the text to condense; - reads standard input", metavar="FILE"),
        _value("--require", "a value that must be kept; may be repeated", action="append", default=[], metavar="TEXT"),
        _value("--endpoint", "with the api mode: which endpoint", metavar="NAME", default=""),
        _JSON,
        example="brief.md",
    ),
    "resume": Command(
        _briefs,
        "Print the last brief in full, with the standing entries.",
        _value("id", "a brief other than the last", nargs="?", metavar="ID", default=""),
    ),
    "log": Command(
        _ledger,
        "List the ledger's current entries, by kind.",
        _switch("--all", "include superseded, ended and archived entries"),
        _value("--kind", "only this kind", choices=_ENTRY_KINDS, type=str.lower, default=""),
        _JSON,
        example="--kind decision",
    ),
    "preview": Command(
        _ledger,
        "Print what the agent would be given, and change nothing.",
        _value("--after", "by default a start", choices=("start", "clear", "compact"), type=str.lower, default="start"),
        _value(
            "--session",
            "the one that is resumed, cleared or compacted; for the last two, by default the newest",
            metavar="ID",
            default="",
        ),
        _value("--host", "by default the session's, or the one used last", choices=hosts.NAMES),
        example="--after clear",
    ),
    "search": Command(
        _lookups,
        "Search this project's memory, ledger and history.",
        _value("query", "any words; none has a special meaning", nargs="*", metavar="QUERY"),
        _value("--limit", "how many hits; 10 by default", type=int, default=10, metavar="N"),
        _value("--source", "only this store", choices=("memory", "ledger", "history"), default=""),
        _value("--kind", "only this kind of hit, such as user, command or decision", default=""),
        _value("--since", "a date such as 2026-01-31, or a span such as 12h, 3d or 2w", metavar="WHEN", default=""),
        _value("--session", "only this session; the beginning of its id is enough", metavar="ID", default=""),
        _JSON,
        example='"oauth callback" --since 2w',
    ),
    "why": Command(
        _lookups,
        "Show the sessions that changed a file, and the decisions and notes that name it.",
        _value("path", "the file, or the end of its path", metavar="PATH"),
        _value("--limit", "how many sessions; 10 by default", type=int, default=10, metavar="N"),
        _JSON,
        example="src/auth.py",
    ),
    "get": Command(
        _lookups,
        "Show a memory, a ledger entry or a moment of history whole.",
        _ID,
        _switch("--output", "print what that command printed, from the host's transcript"),
        _value("--cursor", "with --output: where the page begins", metavar="N", default=""),
        _JSON,
        example="h42 --output",
    ),
    "edit": Command(
        _ledger,
        "Correct a ledger entry or a memory. The old version stays on record.",
        _ID,
        _value("--text", "the new text, or a memory's body"),
        _value("--why", "the new reason", metavar="TEXT"),
        _value("--scope", "whom a decision or a constraint binds", choices=("task", "project"), type=str.lower),
        _value("--title", "a memory's new title", metavar="TEXT"),
        _QUOTE,
        example='a1b2c3d4 --text "Use port 443"',
    ),
    "archive": Command(
        _ledger, "Stop memories or ledger entries from being given back.", _IDS, _QUOTE, example="a1b2c3d4 e5f6a7b8"
    ),
    "unarchive": Command(_ledger, "Bring archived memories or ledger entries back.", _IDS, example="a1b2c3d4"),
    "rule": Command(
        _rules,
        "Add a rule, list the standing ones, lift one, allow its next call, or accept one from the repository.",
        _value("action", "what to do", choices=("add", "list", "lift", "allow", "accept"), type=str.lower),
        _value("subject", "the new rule's text, or a rule's id", nargs="?", metavar="TEXT_OR_ID"),
        _value("--command", "stop this command; may be repeated", action="append", default=[], metavar="WORDS"),
        _value("--path", "stop changes to these files; may be repeated", action="append", default=[], metavar="GLOB"),
        _value("--session", "bind only this session's task, not the project", metavar="ID"),
        _QUOTE,
        _JSON,
        example='add "Never push" --command "git push"',
    ),
    "init": Command(
        _memories,
        "Create this project's memory in .cairn/.",
        _switch("--share", "let git track the events file"),
        example="--share",
    ),
    "save": Command(
        _memories,
        "Save a memory.",
        _value(
            "--kind", "what it is", choices=("decision", "convention", "gotcha", "fact"), type=str.lower, required=True
        ),
        _value("--title", "at most 200 characters", required=True),
        _value("--body", "at most 500 characters", required=True),
        _value("--why", "the reason; at most 2,000 characters"),
        _value("--topic", "a key such as auth/redirect; replaces the earlier memory that has it"),
        _value("--keywords", "other words to find it by; at most 200 characters", metavar="WORDS"),
        _value("--anchor", "a file or lines, as in src/auth.py:40-60; flagged when they change"),
        _JSON,
        example='--kind fact --title "Port" --body "Staging listens on 8443."',
    ),
    "pin": Command(
        _memories,
        "Put a memory first in what each session is given.",
        _ID,
        _switch("--remove", "unpin it"),
        example="a1b2c3d4",
    ),
    "render": Command(_memories, "Rewrite and print .cairn/MEMORY.md."),
    "check": Command(
        _memories,
        "List the memories whose anchor has changed.",
        _switch("--strict", "exit 1 if there is one, or a damaged line"),
        _value("--confirm", "first mark this memory as still true", metavar="ID"),
        _value("--anchor", "with --confirm: where its code is now", default=""),
        _JSON,
        example="--strict",
    ),
    "rebuild": Command(_memories, "Rebuild the memory's index from its events."),
    "promote": Command(
        _memories, "Turn a ledger decision or rule into a memory, with its guard.", _ID, _JSON, example="a1b2c3d4"
    ),
    "audit": Command(
        _stored_data,
        "Show what each compaction lost, and what Cairn gave back.",
        _value("--session", "only this session; by default the last ten that were compacted", metavar="ID", default=""),
        _JSON,
        example="--session 7c5f",
    ),
    "import": Command(
        _imports,
        "Read past sessions, an export or a Cairn 1.4 ledger into this project.",
        _value(
            "paths", "files or folders; by default this project's sessions in every host", nargs="*", metavar="PATH"
        ),
        example="ledger.jsonl",
    ),
    "export": Command(
        _stored_data,
        "Print this project's ledger as JSON Lines, which import reads back.",
        _switch("--markdown", "print what is current as Markdown instead"),
        example="--markdown",
    ),
    "forget": Command(
        _stored_data,
        "Erase a session, or this project, from the ledger and the history.",
        _value("--session", "only this session", metavar="ID"),
        _switch("--project", "the whole project, which is the default"),
        _YES,
        _QUOTE,
        example="--session 7c5f",
    ),
    "view": Command(
        _viewer,
        "Open this project's sessions, rules, decisions and memories as one HTML file.",
        _value("--out", "only write it, to this file", metavar="FILE"),
        example="--out page.html",
    ),
    "config": Command(
        _settings,
        "Show or change settings.",
        _value("action", "without one, every setting is shown", nargs="?", choices=("get", "set", "unset")),
        _value("key", "the setting, or endpoints.NAME", nargs="?", metavar="KEY"),
        _value("value", "its new value", nargs="?", metavar="VALUE"),
        _switch("--project", "for this project only"),
        _QUOTE,
        example="set lang de",
    ),
    "status": Command(_zones, "Print a session's zone.", _PIN, _HOST, example="--session 7c5f"),
    "window": Command(
        _panes,
        "Show a session's zone as a live bar in a second pane.",
        _PIN,
        _HOST,
        _switch("--here", "use this terminal, not a new pane"),
        example="--here",
    ),
    "tab": Command(
        _zones,
        "Show a session's zone in the terminal's title.",
        _PIN,
        _HOST,
        _value("--token", HIDDEN, default=""),
    ),
    "stop": Command(_zones, "End `cairn tab`."),
    "list": Command(_zones, "List recent sessions, of every host and project.", _HOST, example="--host codex"),
    "install": Command(
        _setup,
        "Wire Cairn into the hosts on this machine.",
        _HOST,
        _DRY_RUN,
        _switch("--yes", "replace Cairn 1.4 and import its ledger without asking"),
        _value("--lang", "the language; asked at a terminal, the first time", choices=config.LANGUAGES, type=str.lower),
        example="--dry-run",
    ),
    "uninstall": Command(
        _setup,
        "Undo the install. Stored data is kept.",
        _HOST,
        _DRY_RUN,
        _switch("--purge", "also erase the ledger, history and settings of every project"),
        _YES,
        _QUOTE,
        example="--host codex",
    ),
    "doctor": Command(
        _setup,
        "Check the installation, and give the fix for each failure.",
        _value("--relink", "give this project the data of one that moved from there", metavar="OLD_FOLDER"),
        _JSON,
    ),
    "demo": Command(_demo, "Play a sample session through the hooks, in a temporary folder."),
    "mcp": Command(None, "Serve the MCP tools on standard input and output."),
    "hook": Command(
        None,
        "Handle a host's hook (the payload on standard input).",
        _value("event", "the hook's name"),
        example="session-start",
    ),
    "statusline": Command(None, "Print the zone for Claude Code (the payload on standard input)."),
}

GROUPS = {
    "Find": ("search", "why", "get", "view"),
    "See and correct what Cairn knows": ("preview", "log", "edit", "archive", "unarchive", "rule", "audit"),
    "Hand work over": ("handoff", "resume"),
    "Project memory": ("save", "pin", "check", "promote", "init", "render", "rebuild"),
    "How full the context is": ("status", "list", "window", "tab", "stop"),
    "Your data": ("import", "export", "forget"),
    "Set-up": ("install", "doctor", "config", "demo", "uninstall"),
    "For the hosts to call": ("hook", "statusline", "mcp"),
}


def example_of(name: str) -> str:
    return f"cairn {name} {COMMANDS[name].example}".strip()
