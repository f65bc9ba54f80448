"""Finds credentials in text.

Each rule has cue words. Its pattern is compiled and run only when a cue is present, which keeps `re` off
the path of most hooks. Every repetition is bounded or anchored, so the time is linear in the input.
"""

from __future__ import annotations

from cairn.support.text import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable
    from typing import Any

_CODE_WORDS = {
    *("none", "null", "nil", "true", "false", "undefined", "empty", "required", "optional", "await", "lambda"),
    *("string", "bytes", "value", "input", "self", "this", "function", "hidden", "redacted", "example", "todo"),
}
_STAND_INS = ("your", "xxx", "***", "...", "…", "placeholder", "[redacted", "[[cairn-hold")
_NAME_PARTS = ("pass", "pwd", "secret", "token", "key", "cred")


def _is_literal(value: str) -> bool:
    """False for what stands in a secret's place: a variable, a template or a placeholder."""
    low = value.lower()
    if low in _CODE_WORDS or any(sign in low for sign in _STAND_INS):
        return False
    variable = value[0] in "$%" and (value[1] in "({" or (value[1:].strip("%").isidentifier() and value.isupper()))
    return not (variable or value[0] in "{<" or (value[0] == "$" and value[1:].replace("_", "").isalpha()))


def _is_mixed(value: str) -> bool:
    return any(c.isdigit() for c in value) and any(c.isalpha() for c in value)


def _is_code(value: str) -> bool:
    head = value.partition("(")[0].partition("[")[0].partition("<")[0]
    names = head.replace("::", ".").replace("->", ".").replace("?.", ".").split(".")
    if not all(name.isidentifier() for name in names):
        return value.startswith(("/", "./", "~/", "http", "(", "[", "=", ">"))
    named = any(part in value.lower() for part in _NAME_PARTS) and not value.isalpha() and not _is_mixed(value)
    return head != value or (len(names) > 1 and not _is_mixed(value)) or named or value.lower() in _NAME_PARTS


def _assigned_password(match: re.Match[str]) -> bool:
    value = match["secret"]
    if not _is_literal(value) or value.lower() in ("password", "passwd", "passphrase"):
        return False
    if match["quote"]:
        return " " not in value or "=" in match["sign"]
    # After a colon comes prose or a type more often than a password.
    unlike_a_word = _is_mixed(value) or value.isdigit() or any(c in value for c in "!@#$%^&")
    return not _is_code(value) and ("=" in match["sign"] or (unlike_a_word and len(value) >= 6))


def _assigned_key(match: re.Match[str]) -> bool:
    value = match["secret"]
    if not _is_literal(value) or " " in value or _is_code(value):
        return False
    if value.rstrip("0123456789").isalpha() and sum(map(str.isupper, value)) in range(1, len(value) // 5):
        return False  # a type's name
    humps = sum(a.islower() and b.isupper() for a, b in zip(value, value[1:]))
    return (len(value) >= 10 and _is_mixed(value)) or (len(value) >= 20 and humps > len(value) / 5)


def _literal(match: re.Match[str]) -> bool:
    return _is_literal(match["secret"]) and match["secret"].lower() not in ("password", "pass", "token", "secret")


def _random(match: re.Match[str]) -> bool:
    value = match["secret"]
    return _is_mixed(value) or not value.islower()


class _Rule:
    def __init__(
        self, kind: str, cues: str, pattern: str, accept: Callable[[re.Match[str]], bool] | None = None
    ) -> None:
        self.kind, self.cues, self._pattern, self._accept = kind, cues.split(), pattern, accept
        self.needs_sign = "(?P<sign>" in pattern
        self._compiled: re.Pattern[str] | None = None

    def spans(self, text: str) -> list[tuple[int, int, str]]:
        if self._compiled is None:
            import re

            self._compiled = re.compile(self._pattern, re.ASCII)
        matches = self._compiled.finditer(text)
        return [(*match.span("secret"), self.kind) for match in matches if not self._accept or self._accept(match)]


def _token(kind: str, cues: str, body: str, accept: Callable[[re.Match[str]], bool] | None = None) -> _Rule:
    # A token may follow an escaped line break, as in JSON or a printf.
    return _Rule(kind, cues, rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?P<secret>{body})", accept)


def _assignment(names: str) -> str:
    return (
        rf"(?i:{names})\\?[\"'`*]{{0,2}}[ \t]{{0,20}}(?P<sign>:=|=>|=(?!=)|:)[ \t]{{0,20}}(?P<quote>\\?[\"'`])?"
        r"(?P<secret>(?(quote)[^\"'`\n\\]{4,400}|[^\s\"'`,;&)]{3,400}[^\s\"'`,;&).]))"
    )


_RULES = [
    _Rule(
        "private-key",
        "-----begin",
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S]){0,20000}-----END [A-Z0-9 ]{0,45}-----|(?:(?:\s|\\[rn]){1,40}[\w+/=]{16,})*))",
    ),
    _token("aws-key", "akia asia", r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _token("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}"),
    _token("api-key", "sk-", r"sk-(?:ant-|proj-)[\w-]{16,}|sk-[\w-]{20,}", _random),
    _token("api-key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _token("google-key", "aiza ya29. gocspx-", r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}"),
    _token("slack-token", "xox xapp-", r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _Rule("slack-token", "hooks.slack.com", r"hooks\.slack\.com/services/(?P<secret>[A-Za-z0-9/]{20,})"),
    _token(
        "api-key",
        "glpat- npm_ pypi- hf_ sg. dop_v1_ shpat_ gsk_ xai-",
        r"glpat-[\w-]{20,}|(?:npm|hf|gsk|dop_v1|shpat)_[A-Za-z0-9]{30,}|pypi-[\w-]{40,}|xai-[A-Za-z0-9]{40,}"
        r"|SG\.[\w-]{16,40}\.[\w-]{16,}",
    ),
    _Rule("jwt", "eyj", r"(?:(?<![\w-])|(?<=\\n))(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    _Rule("url-credentials", "://", r"://[^\s:/@]{0,100}:(?P<secret>[^\s/]{3,200})@\w", _literal),
    _Rule("url-credentials", "://", r"://(?P<secret>[A-Za-z0-9]{20,200})@\w", lambda m: _is_mixed(m["secret"])),
    _Rule("auth-header", "bearer", r"(?i:bearer) {1,4}(?P<secret>[\w.~+/-]{16,}=*)", lambda m: _is_mixed(m["secret"])),
    _Rule("auth-header", "authorization", r"(?i:authorization\W{1,5}(?:basic|token)) (?P<secret>[\w+/-]{12,}=*)"),
    _Rule(
        "password",
        "passw passphrase pwd _pass",
        _assignment("passw(?:or)?[dt]|passphrase|pwd|(?-i:_PASS)|db_pass"),
        _assigned_password,
    ),
    _Rule("password", "--password", r"--password (?P<secret>[^\s\"'`]{6,200})", lambda m: _is_mixed(m["secret"])),
    _Rule("password", "mysql", r"mysql[^\n|&;]{0,100} -p(?P<secret>[^\s\"'`]{4,200})", _literal),
    _Rule(
        "password",
        "password",
        r"(?i:password is) [\"'`]?(?P<secret>[^\s\"'`,-]{5,99}[^\s\"'`,.-])(?![\w-]| hash| enc)",
        lambda m: _is_mixed(m["secret"]),
    ),
    _Rule("password", "curl", r" (?:-u|--user) [\"']?[\w.@-]{1,60}:(?P<secret>[^\s\"'`]{4,200})", _literal),
    _Rule(
        "credential",
        "secret token key",
        _assignment(r"secret|token|(?:api|access|account|auth|private|secret|signing|encryption|license)[_-]?key"),
        _assigned_key,
    ),
]
_CUES = [(cue, rule) for rule in _RULES for cue in rule.cues]


def _is_assigned(cue: str, low: str) -> bool:
    """Talk of tokens and keys is common, and the patterns for assignments are the slow ones."""
    return any(after[:30].lstrip("ordt\\\"'`* \t")[:1] in ("=", ":") for after in low.split(cue)[1:])


def find(text: str) -> list[tuple[int, int, str]]:
    """The start, end and kind of each secret, in order. Overlapping finds are joined."""
    low = text.lower()
    rules = [rule for cue, rule in _CUES if cue in low and (not rule.needs_sign or _is_assigned(cue, low))]
    if not rules:
        return []
    spans = [span for rule in dict.fromkeys(rules) for span in rule.spans(text)]
    joined: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]), joined[-1][2])
        else:
            joined.append((start, end, kind))
    return joined


def redact(text: str) -> str:
    """Text that is fit to store: no secret, and valid Unicode."""
    parts, position = [], 0
    for start, end, kind in find(text):
        parts += [text[position:start], f"[redacted: {kind}]"]
        position = end
    return well_formed("".join([*parts, text[position:]]) if parts else text)


def redact_all(value: Any) -> Any:
    """`redact` for every string in a JSON value."""
    if isinstance(value, dict):
        return {redact(key): redact_all(item) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_all(item) for item in value]
    return redact(value) if isinstance(value, str) else value
