"""Finds the tool calls in a script of Codex's code mode. Only literal arguments can be known without running it."""

from __future__ import annotations

import re

from cairn.base.plumbing.jsondata import load_any

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`(?:[^`\\]|\\.)*`?|[\w$]+|\S""", re.DOTALL
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_INTERPOLATION = re.compile(r"(?<!\\)\$\{")
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_MAX_DEPTH = 8


def calls_in(script: str) -> list[tuple[str, object]]:
    """Each tool's name and its first argument, in which whatever is computed is None."""
    return _ScriptParser(script).calls()


class _ScriptParser:
    def __init__(self, script: str) -> None:
        self._tokens = [token for token in _TOKEN.findall(script) if not token.startswith(("//", "/*"))]
        self._place = 0
        self._constants: dict[str, object] = {}

    def calls(self) -> list[tuple[str, object]]:
        found = []
        while token := self._take():
            if token == "tools" and self._peek() == "." and self._peek(2) == "(":
                name = self._peek(1)
                self._place += 3
                found.append((name, self._value(0)))
            elif token == "const" and self._peek(1) == "=" and self._peek(2)[:1] in ("'", '"', "`"):
                name = self._peek()
                self._place += 2
                text = _string(self._take())
                self._constants[name] = None if self._peek() in ("+", ".") else text
        return found

    def _peek(self, ahead: int = 0) -> str:
        place = self._place + ahead
        return self._tokens[place] if place < len(self._tokens) else ""

    def _take(self) -> str:
        token = self._peek()
        self._place += 1
        return token

    def _value(self, depth: int) -> object:
        """Reads up to the comma or the bracket that ends it."""
        value: object = None
        if self._peek() == "{" and depth < _MAX_DEPTH:
            value = self._object(depth + 1)
        elif self._peek() == "[" and depth < _MAX_DEPTH:
            value = self._array(depth + 1)
        elif self._peek() not in ("", ",", *_OPENERS, *_CLOSERS):
            value = self._scalar(self._take())
        return None if self._skip_expression() else value

    def _scalar(self, token: str) -> object:
        if token[0] in "'\"`":
            return _string(token)
        return self._constants.get(token) or load_any(token[:20])

    def _object(self, depth: int) -> dict[str, object]:
        fields: dict[str, object] = {}
        while self._take() in ("{", ",") and self._peek() != "}":
            key = self._peek().strip("'\"")
            if self._peek(1) == ":":
                self._place += 2
            fields[key] = self._value(depth)  # without a colon, the key names a constant
        self._close_after_comma("}")
        return fields

    def _array(self, depth: int) -> list[object]:
        items = []
        while self._take() in ("[", ",") and self._peek() != "]":
            items.append(self._value(depth))
        self._close_after_comma("]")
        return items

    def _close_after_comma(self, closer: str) -> None:
        if self._peek(-1) != closer and self._peek() == closer:
            self._place += 1

    def _skip_expression(self) -> bool:
        """True if there was anything to skip."""
        start, depth = self._place, 0
        while (token := self._peek()) and (depth or token not in (",", *_CLOSERS)):
            depth += (token in _OPENERS) - (token in _CLOSERS)
            self._place += 1
        return self._place > start


def _string(token: str) -> str | None:
    if len(token) < 2 or token[-1] != token[0] or (token[0] == "`" and _INTERPOLATION.search(token)):
        return None
    text = _ESCAPE.sub(_unescaped, token[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins escaped surrogate pairs


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)
