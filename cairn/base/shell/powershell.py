"""Finds the commands in a PowerShell script, without running or expanding anything.

It accepts any text. In the words, `/` stands for a backslash, and a cmdlet has its POSIX counterpart's form.
"""

from __future__ import annotations

import re

from cairn.base.shell import cmdlets
from cairn.base.shell.parser import Redirection, Simple

_BLANKS = re.compile(r"(?:[^\S\n]|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*)*", re.DOTALL)
_SEPARATOR = re.compile(r"&&|\|\||[;|\n]")
_REDIRECTION = re.compile(r"[1-6*]?(>>?)(&[12])?")
_ASSIGNMENT = re.compile(r"(?:\[[\w.\[\]]+\]\s*)?\$\{?([\w:]+)\}?[\w.]*\s*[-+*/]?=(?!=)")
_KEY = re.compile(r"""(?:[\w-]+|'[^'\n]*'|"[^"\n]*")\s*=""")
_LOOP = re.compile(r"\$\w+\s+in\s", re.IGNORECASE)
_NAME = re.compile(r"[A-Za-z]+(?![\w.:/\\-])")
_EXPRESSION = re.compile(r"""[$'"\[(@{!,+-]|[\d.]*\d(?![\w./\\-])|\d+\.\.""")
_HERE_STRING = re.compile(r"""@(['"])[^\S\n]*\n(.*?)(?:\r?\n\1@|\Z)""", re.DOTALL)
_PLAIN = re.compile(r"""[^\s;|&(){},'"`$@]+""")
_WITH_BLOCKS = (
    *("if", "elseif", "else", "try", "catch", "finally", "for", "foreach", "while", "do", "until", "switch"),
    *("function", "filter", "param", "begin", "process", "end", "trap", "break", "continue"),
)
_BEFORE_A_COMMAND = ("return", "throw", "exit")
_CLOSERS = {"(": ")", "{": "}"}
_MAX_NESTING = 30


def parse(script: str) -> list[Simple]:
    """As `parser.parse` gives them."""
    reader = _Script(script)
    reader.read_statements("")
    return reader.found


class _Script:
    def __init__(self, text: str, depth: int = 0) -> None:
        self._text, self._place, self._depth = text, 0, depth
        self.found: list[Simple] = []

    def read_statements(self, closer: str, *, has_keys: bool = False) -> None:
        joined_by = ""
        while self._skip_blanks():
            if self._text[self._place] in ")}":
                self._place += 1
                if closer:
                    return
            elif separator := self._take(_SEPARATOR):
                joined_by = joined_by or ";" if separator[0] == "\n" else separator[0]
            elif not (joined_by != "|" and (self._take(_KEY) if has_keys else self._take(_LOOP))):
                joined_by = self._read_statement(joined_by)

    def _read_statement(self, joined_by: str) -> str:
        """Returns what joins the next one, where this was only its beginning."""
        start, keyword = self._place, _NAME.match(self._text, self._place)
        name = keyword[0].lower() if keyword and joined_by != "|" else ""
        if name in _BEFORE_A_COMMAND:
            self._take(_NAME)
            return joined_by
        if assignment := self._take(_ASSIGNMENT):
            self._skip_blanks()
            if _EXPRESSION.match(self._text, self._place):
                self._read_value(assignment[1], start, joined_by)
                return ""
            return joined_by
        is_called = self._text.startswith(("&", ". "), self._place)
        self._place += is_called
        is_command = is_called or not (name in _WITH_BLOCKS or _EXPRESSION.match(self._text, self._place))
        command = self._read_words(Simple([], [], [], joined_by=joined_by), start, ends_at_block=name in _WITH_BLOCKS)
        if is_command and command.words and not command.words[0].startswith("{"):
            command.words, command.cmdlet = cmdlets.in_posix_form(command.words)
        else:
            command.words = ["echo", *command.words]
        self.found.append(command)
        return ""

    def _read_value(self, variable: str, start: int, joined_by: str) -> None:
        command = self._read_words(Simple([], [], [], joined_by=joined_by), start)
        assigned = f"{variable.rpartition(':')[2]}={''.join(command.words[:1])}"
        is_exported = variable.lower().startswith("env:")
        command.words, command.assignments = (["export", assigned], []) if is_exported else ([], [assigned])
        self.found.append(command)

    def _read_words(self, command: Simple, start: int, *, ends_at_block: bool = False) -> Simple:
        command.enclosed, end = bool(self._depth), self._place
        while self._skip_blanks() and not (
            self._text[self._place] in ")}" or _SEPARATOR.match(self._text, self._place)
        ):
            if redirection := self._take(_REDIRECTION):
                if not redirection[2] and self._skip_blanks():
                    command.redirections.append(Redirection(redirection[1], self._read_word()))
            elif self._text[self._place] in ",&":
                self._place += 1
                while self._text[self._place - 1] in ",\n" and self._skip_blanks() and self._text[self._place] == "\n":
                    self._place += 1  # a list may go on on the next line
            else:
                command.words.append(self._read_word())
                end = self._place
                if ends_at_block and command.words[-1].endswith("}"):
                    break
        command.source = self._text[start:end]
        return command

    def _read_word(self) -> str:
        text = self._text
        parts: list[str] = []
        while self._place < len(text) and not (text[self._place].isspace() or text[self._place] in ";|&)},"):
            if parts and text[self._place] == "{" and not parts[-1].endswith(("$", "@")):
                break
            parts.append(self._read_piece())
            if parts[-1].startswith("{"):
                break
        return "".join(parts).replace("\\", "/")

    def _read_piece(self) -> str:
        start, sign = self._place, self._text[self._place]
        if piece := self._take(_PLAIN):
            return piece[0]
        if here := self._take(_HERE_STRING):
            if here[1] == '"':
                inner = _Script(here[2], self._depth)
                inner._read_expanding("")
                self.found += inner.found
            return here[2]
        self._place += 1
        if sign == "'":
            end = self._text.find("'", self._place)
            self._place = end + 1 if end >= 0 else len(self._text)
            return self._text[start + 1 : end if end >= 0 else None] + "'" * self._text.startswith("'", self._place)
        if sign == '"':
            return self._read_expanding('"')
        if sign == "`":
            self._place += 1
            return self._text[start + 1 : self._place].strip()
        if sign == "$" and self._text.startswith("{", self._place):
            self._place = self._text.find("}", self._place) + 1 or len(self._text)
        elif sign in _CLOSERS:
            self._read_nested(sign, has_keys=self._text[start - 1 : start + 1] == "@{")
        return self._text[start : self._place]

    def _read_expanding(self, quote: str) -> str:
        text, parts = self._text, []
        while self._place < len(text):
            start = self._place
            self._place += 1
            if text[start] == quote and not text.startswith(quote, self._place):
                break
            if text.startswith("$(", start):
                self._place += 1
                self._read_nested("(")
            elif text[start] in ("`", quote):
                start, self._place = start + 1, start + 2
            parts.append(text[start : self._place])
        return "".join(parts)

    def _read_nested(self, opener: str, *, has_keys: bool = False) -> None:
        if self._depth < _MAX_NESTING:
            known = len(self.found)
            self._depth += 1
            self.read_statements(_CLOSERS[opener], has_keys=has_keys)
            self._depth -= 1
            for command in self.found[known:] if opener == "(" else ():
                command.is_substituted = True

    def _skip_blanks(self) -> bool:
        self._take(_BLANKS)
        return self._place < len(self._text)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._place)
        self._place = found.end() if found else self._place
        return found
