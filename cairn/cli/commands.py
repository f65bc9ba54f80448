"""Every command and flag. The help and the reference in docs/ are made from this table."""

from __future__ import annotations

from cairn import hosts
from cairn.base import config
from cairn.stores.ledger.entry import Scope
from cairn.stores.ledger.rules.rule import Mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable
    from typing import Any

    Argument = tuple[str, dict[str, Any]]
    Handlers = dict[str, Callable[[Namespace], int | None]]  # by command; a handler may return an exit code


class Subcommand:
    """`load` gives the handlers of the command's module. It is None where `main` or `dispatch` runs it."""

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

    return {"handoff": briefs.handoff}


def _tasks() -> Handlers:
    from cairn.cli.handlers import tasks

    return {"resume": tasks.resume, "task": tasks.task}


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

    return {"search": lookups.search, "why": lookups.why, "get": lookups.get, "said": lookups.said}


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

    return {
        "audit": stored_data.audit,
        "export": stored_data.export,
        "sync": stored_data.sync,
        "forget": stored_data.forget,
    }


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


def _kind(word: str) -> str:
    """The ledger's name for a rule is constraint."""
    return "constraint" if word.lower() == "rule" else word.lower()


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
_QUOTE = _value("--quote", "only for agents: the user's words that ask for this change", metavar="TEXT", default="")
_ID = _value("id", "an id, or a unique prefix of one", metavar="ID")
_IDS = _value("id", "ids, or unique prefixes", nargs="+", metavar="ID")
COMMON = (_ID, _JSON, _HOST, _YES, _DRY_RUN, _QUOTE)  # the reference explains these once
_LIST_BY_DEFAULT = {"nargs": "?", "default": "list", "type": str.lower}
_ENTRY_KINDS = ("constraint", "decision", "discarded", "next_step", "open_question", "verbatim", "evidence", "brief")

COMMANDS = {
    "handoff": Subcommand(
        _briefs,
        "Save where a task stands, from a summary in Markdown, JSON or YAML, or have one written.",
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
    "resume": Subcommand(
        _tasks,
        "Print a task in full, or open a host on it.",
        _value("what", "a task's, session's or brief's id, or words; else the newest task", nargs="*", metavar="WHAT"),
        _value("--in", "open this host on the task", choices=hosts.NAMES, type=str.lower, dest="host"),
    ),
    "task": Subcommand(
        _tasks,
        "List the unfinished tasks, mark one as done, or open it again.",
        _value("action", "by default list", choices=("list", "done", "reopen"), **_LIST_BY_DEFAULT),
        _value("id", "the task's id", nargs="?", metavar="ID"),
        _switch("--all", "also list those that are done"),
        _QUOTE,
        _JSON,
        example="list",
    ),
    "log": Subcommand(
        _ledger,
        "List the rules, the decisions and what else Cairn keeps of each task.",
        _switch("--all", "include superseded, ended and archived entries"),
        _value("--kind", "only this kind; rule means constraint", choices=_ENTRY_KINDS, type=_kind, default=""),
        _JSON,
        example="--kind decision",
    ),
    "preview": Subcommand(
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
    "search": Subcommand(
        _lookups,
        "Search this project's notes, decisions, rules and sessions.",
        _value("query", "any words; none has a special meaning", nargs="*", metavar="QUERY"),
        _value("--limit", "how many hits; 10 by default", type=int, default=10, metavar="N"),
        _value("--source", "only this store", choices=("memory", "ledger", "history"), default=""),
        _value("--kind", "only this kind of hit, such as user, command or decision", default=""),
        _value("--since", "a date such as 2026-01-31, or a span such as 12h, 3d or 2w", metavar="WHEN", default=""),
        _value("--session", "only this session; the beginning of its id is enough", metavar="ID", default=""),
        _JSON,
        example='"oauth callback" --since 2w',
    ),
    "why": Subcommand(
        _lookups,
        "Show the sessions that changed a file, and the decisions and notes that name it.",
        _value("path", "the file, or the end of its path", metavar="PATH"),
        _value("--limit", "how many sessions; 10 by default", type=int, default=10, metavar="N"),
        _JSON,
        example="src/auth.py",
    ),
    "get": Subcommand(
        _lookups,
        "Show a rule, a decision, a note or a moment of a session whole.",
        _ID,
        _switch("--output", "print what that command printed, from the host's transcript"),
        _value("--cursor", "with --output: where the page begins", metavar="N", default=""),
        _JSON,
        example="h42 --output",
    ),
    "said": Subcommand(
        _lookups,
        "Print your own messages by session, each once, with pastes cut.",
        _switch("--all-projects", "those of every project"),
        _value("--cursor", "where the page begins", metavar="N", default=""),
        _JSON,
        example="--all-projects",
    ),
    "edit": Subcommand(
        _ledger,
        "Correct a rule, a decision or a note. The old version stays on record.",
        _ID,
        _value("--text", "the new text, or a note's body"),
        _value("--why", "the new reason", metavar="TEXT"),
        _value("--scope", "whom a rule binds", choices=Scope.ALL, type=str.lower),
        _value("--mode", "what becomes of a call that matches the rule", choices=Mode.ALL, type=str.lower),
        _value("--title", "a note's new title", metavar="TEXT"),
        _QUOTE,
        example='a1b2c3d4 --text "Use port 443"',
    ),
    "archive": Subcommand(
        _ledger, "Stop giving these rules, decisions or notes to the agent.", _IDS, _QUOTE, example="a1b2c3d4 e5f6a7b8"
    ),
    "unarchive": Subcommand(_ledger, "Bring archived rules, decisions or notes back.", _IDS, example="a1b2c3d4"),
    "rule": Subcommand(
        _rules,
        "Add, list or lift (end) a rule, allow its next call, or accept a teammate's.",
        _value("action", "by default list", choices=("add", "list", "lift", "allow", "accept"), **_LIST_BY_DEFAULT),
        _value("subject", "the new rule's text, or a rule's id", nargs="?", metavar="TEXT_OR_ID"),
        _value(
            "--command", "a command that it is about; may be repeated", action="append", default=[], metavar="WORDS"
        ),
        _value(
            "--path", "files whose change it is about; may be repeated", action="append", default=[], metavar="GLOB"
        ),
        _value("--tool", "an MCP tool that it is about; may be repeated", action="append", default=[], metavar="NAME"),
        _value("--mode", "what becomes of a matching call; by default stop", choices=Mode.ALL, type=str.lower),
        _value(
            "--requires",
            "let the call through if this command has passed since the last edit; may be repeated",
            action="append",
            default=[],
            metavar="COMMAND",
        ),
        _switch("--personal", "bind all your projects"),
        _value("--overrides", "the personal rule that gives way to this one", metavar="ID", default=""),
        _value(
            "--said",
            "your words in a past session, which are checked; may be repeated",
            action="append",
            default=[],
            metavar="TEXT",
        ),
        _value("--session", "bind only one task: its id, or that of one of its sessions", metavar="ID"),
        _QUOTE,
        _JSON,
        example='add "Never push" --command "git push"',
    ),
    "init": Subcommand(
        _memories,
        "Create the folder .cairn/ for this project's notes.",
        _switch("--share", "let git track the events file"),
        example="--share",
    ),
    "save": Subcommand(
        _memories,
        "Save a note.",
        _value(
            "--kind", "what it is", choices=("decision", "convention", "gotcha", "fact"), type=str.lower, required=True
        ),
        _value("--title", "at most 200 characters", required=True),
        _value("--body", "at most 500 characters", required=True),
        _value("--why", "the reason; at most 2,000 characters"),
        _value("--topic", "a key such as auth/redirect; replaces the earlier note that has it"),
        _value("--keywords", "other words to find it by; at most 200 characters", metavar="WORDS"),
        _value("--anchor", "a file or lines, as in src/auth.py:40-60; flagged when they change"),
        _JSON,
        example='--kind fact --title "Port" --body "Staging listens on 8443."',
    ),
    "pin": Subcommand(
        _memories,
        "Put a note first in what each session is given.",
        _ID,
        _switch("--remove", "unpin it"),
        example="a1b2c3d4",
    ),
    "render": Subcommand(_memories, "Rewrite and print .cairn/MEMORY.md."),
    "check": Subcommand(
        _memories,
        "List the notes whose code has changed.",
        _switch("--strict", "exit 1 if there is one, or a damaged line"),
        _value("--confirm", "first mark this note as still true", metavar="ID"),
        _value("--anchor", "with --confirm: where its code is now", default=""),
        _switch("--no-anchor", "with --confirm: tie it to no code any more"),
        _JSON,
        example="--strict",
    ),
    "rebuild": Subcommand(_memories, "Rebuild the notes' index."),
    "promote": Subcommand(
        _memories, "Turn a decision or a rule into a note, which a team can share.", _ID, _JSON, example="a1b2c3d4"
    ),
    "audit": Subcommand(
        _stored_data,
        "Show what each compaction lost, and what Cairn gave back.",
        _value("--session", "only this session; by default the last ten that were compacted", metavar="ID", default=""),
        _JSON,
        example="--session 7c5f",
    ),
    "import": Subcommand(
        _imports,
        "Read earlier sessions, an export or the data of Cairn 1.4 into this project.",
        _value(
            "paths", "files or folders; by default this project's sessions in every host", nargs="*", metavar="PATH"
        ),
        _switch("--personal", "the files are exports of personal rules"),
    ),
    "export": Subcommand(
        _stored_data,
        "Print this project's rules, decisions and tasks' summaries as JSON Lines, which import reads back.",
        _switch("--markdown", "print what is current as Markdown instead"),
        _switch("--personal", "print your personal rules instead"),
        example="--markdown",
    ),
    "sync": Subcommand(_stored_data, "Exchange rules and tasks with your other machines now.", _JSON),
    "forget": Subcommand(
        _stored_data,
        "Erase a session, or this project, for good.",
        _value("--session", "only this session", metavar="ID"),
        _switch("--project", "the whole project, which is the default"),
        _switch("--personal", "your personal rules instead"),
        _YES,
        _QUOTE,
        example="--session 7c5f",
    ),
    "view": Subcommand(
        _viewer,
        "Open this project's tasks, rules, decisions and notes in the browser.",
        _value("--out", "only write it, to this file", metavar="FILE"),
    ),
    "config": Subcommand(
        _settings,
        "Show or change settings.",
        _value("action", "without one, every setting is shown", nargs="?", choices=("get", "set", "unset")),
        _value("key", "the setting, or endpoints.NAME", nargs="?", metavar="KEY"),
        _value("value", "its new value", nargs="?", metavar="VALUE"),
        _switch("--project", "for this project only"),
        _QUOTE,
        example="set lang de",
    ),
    "status": Subcommand(_zones, "Print how full a session's context is.", _PIN, _HOST, example="--session 7c5f"),
    "window": Subcommand(
        _panes,
        "Show a session's zone as a live bar in a second pane.",
        _PIN,
        _HOST,
        _switch("--here", "use this terminal, not a new pane"),
        example="--here",
    ),
    "tab": Subcommand(
        _zones,
        "Show a session's zone in the terminal's title.",
        _PIN,
        _HOST,
        _value("--token", HIDDEN, default=""),
    ),
    "stop": Subcommand(_zones, "End `cairn tab`."),
    "list": Subcommand(_zones, "List recent sessions, of every host and project.", _HOST, example="--host codex"),
    "install": Subcommand(
        _setup,
        "Wire Cairn into the hosts on this machine.",
        _HOST,
        _DRY_RUN,
        _switch("--yes", "replace Cairn 1.4 and import its data without asking"),
        _value("--lang", "the language; asked at a terminal, the first time", choices=config.LANGUAGES, type=str.lower),
        example="--dry-run",
    ),
    "uninstall": Subcommand(
        _setup,
        "Undo the install. Stored data is kept.",
        _HOST,
        _DRY_RUN,
        _switch("--purge", "also erase the data and settings of every project"),
        _YES,
        _QUOTE,
        example="--host codex",
    ),
    "doctor": Subcommand(
        _setup,
        "Check the installation, and give the fix for each failure.",
        _value("--relink", "give this project the data of one that moved from there", metavar="OLD_FOLDER"),
        _JSON,
    ),
    "demo": Subcommand(_demo, "Show a task, a rule and a resume, with made-up sessions in a temporary folder."),
    "help": Subcommand(
        None,
        "List the everyday commands, or all, or one command's flags.",
        _value("topic", "a command, or all", nargs="?", metavar="COMMAND", type=str.lower),
        example="rule",
    ),
    "mcp": Subcommand(None, "Serve the MCP tools on standard input and output."),
    "hook": Subcommand(
        None,
        "Handle a host's hook (the payload on standard input).",
        _value("event", "the hook's name"),
        example="session-start",
    ),
    "statusline": Subcommand(None, "Print the zone for Claude Code or Copilot CLI (the payload on standard input)."),
}

EVERYDAY = ("task", "resume", "rule", "search", "log", "edit", "archive", "view", "import", "sync", "doctor")
GROUPS = {
    "Find": ("search", "why", "get", "said", "view"),
    "See and correct what Cairn knows": ("preview", "log", "edit", "archive", "unarchive", "rule", "audit"),
    "Hand work over": ("task", "resume", "handoff"),
    "Notes": ("save", "pin", "check", "promote", "init", "render", "rebuild"),
    "How full the context is": ("status", "list", "window", "tab", "stop"),
    "Your data": ("import", "export", "sync", "forget"),
    "Set-up": ("install", "doctor", "config", "demo", "help", "uninstall"),
    "For the hosts to call": ("hook", "statusline", "mcp"),
}


def example_of(name: str) -> str:
    return f"cairn {name} {COMMANDS[name].example}".strip()
