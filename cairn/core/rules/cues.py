"""What a payload must hold for a call to match a guard. The launcher starts Python only for such a call.

A cue may fit calls that match nothing, but must fit every one that does.
"""

from __future__ import annotations

from cairn.base.shell import launchers, patterns, writes
from cairn.base.shell.patterns import Cue
from cairn.core.rules import act
from cairn.core.session.host import Host
from cairn.core.session.state import MAIN_AGENT, Session
from cairn.stores.ledger.rules.rule import REMINDED, Rule

_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-:=@+/")
# Any `>` but those of `2>&1` and `>/dev/null`, and one at a line's end. In JSON, a backslash begins an escape.
_REDIRECTING = (r">[!\&/\\]", r">\\[!n]", r">\&[!12]", ">/[!d]", ">/d[!e]", ">/de[!v]", ">/dev[!/]", ">/dev/[!n]")
_OTHER_DIALECTS: list[Cue] = [[("pwsh", "[pP]ower[sS]hell")], [("cmd",), ("/[cCkK]",)]]


def tests_for(in_force: list[Rule], host: Host, session: Session) -> list[str]:
    """Lines of an idle marker, as `hooks/idle.py` describes them. A reminder that was given is left to subagents."""
    rules = [
        rule for rule in in_force if not (rule.waits_for_its_act and session.has_heard(MAIN_AGENT, REMINDED + rule.id))
    ]
    return ['pre-tool *"agent_id"*'] * (rules != in_force) + _tests_for(rules, host)


def _tests_for(rules: list[Rule], host: Host) -> list[str]:
    commands = [patterns.telling(act.words_of(each)) for rule in rules for each in rule.commands]
    paths = [_literal_part(path) for rule in rules for path in rule.paths if not path.startswith("!")]
    tools = [act.tool_of(tool)[1] for rule in rules for tool in rule.tools]
    words = [word for cue in commands for choice in cue for word in choice]
    if not all(_PLAIN.union("*?").issuperset(word) and word for word in words) or not all(paths):
        return ["pre-tool *"]
    tests = ['pre-tool *"[pP]ower[sS]hell"*', *(f"pre-tool *{_any_case(tool).replace('_', '[-_]')}*" for tool in tools)]
    commands += _OTHER_DIALECTS
    if not host.announces_typed_input:
        commands.append([tuple(word.strip("${}") for word in launchers.OPENING_WORDS)])
    if paths:
        commands += writes.TELLING
        tests += [f"pre-tool *{cue}*" for cue in host.work_cues.editing if cue not in host.work_cues.by_file_path]
        tests.append("edits " + " ".join(dict.fromkeys(map(_any_case, paths))))
    return [*tests, "commands", *["script " + " ".join(_REDIRECTING)] * bool(paths), "runs " + _merged(commands)]


def _merged(cues: list[Cue]) -> str:
    """Those that differ only in their last choice become one, since the shell reads and tries every word."""
    endings: dict[str, list[str]] = {}
    for *choices, last in cues:
        endings.setdefault("".join("|".join(choice) + "&" for choice in choices), []).extend(last)
    return " ".join(beginning + "|".join(dict.fromkeys(words)) for beginning, words in endings.items())


def _literal_part(pattern: str) -> str:
    """The longest that every path which fits the pattern has."""
    outside_sets = [piece.rpartition("]")[2] for piece in pattern.split("[")]
    plain = "".join(each if each in _PLAIN and each != "/" else " " for each in " ".join(outside_sets))
    return max(plain.split(), key=len, default="")


def _any_case(text: str) -> str:
    return "".join(f"[{each.lower()}{each.upper()}]" if each.isalpha() else each for each in text[:12])
