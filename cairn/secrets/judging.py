"""Tells a credential from the code, prose or placeholder that can stand in the same place."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Match

_CODE_WORDS = {
    *("none", "null", "nil", "true", "false", "undefined", "empty", "required", "optional", "await", "lambda"),
    *("string", "bytes", "value", "input", "self", "this", "function", "hidden", "redacted", "example", "todo"),
}
_STAND_INS = ("your-", "your_", "your ", "xxxx", "***", "...", "…", "placeholder", "[redacted", "[[cairn-hold")
_NAME_PARTS = ("password", "passwd", "passphrase", "pwd", "pw_", "_pw", "token", "key", "cred")


def is_literal(value: str) -> bool:
    """False for a variable, a template or a placeholder."""
    low = value.lower()
    if low in _CODE_WORDS or any(sign in low for sign in _STAND_INS):
        return False
    variable = value[0] in "$%" and (value[1] in "({" or (value[1:].strip("%").isidentifier() and value.isupper()))
    return not (variable or value[0] in "{<" or (value[0] == "$" and value[1:].replace("_", "").isalpha()))


def is_mixed(value: str) -> bool:
    return any(c.isdigit() for c in value) and any(c.isalpha() for c in value)


def is_random(value: str) -> bool:
    """Some stretch of it is unlike any word: `k8s-db-credentials` and `AuthenticationTokenV2` have none."""
    for part in value.replace("_", "-").replace("/", "-").replace(".", "-").split("-"):
        kinds = ["0" if c.isdigit() else "A" if c.isupper() else "a" for c in part]
        turns = sum(pair[0] != pair[1] and pair != ("A", "a") for pair in zip(kinds, kinds[1:]))
        if len(part) >= 8 and (turns >= len(part) / 5 or sum(map(str.isdigit, part)) >= 3):
            return True
    return False


def _is_code(value: str) -> bool:
    head = value.partition("(")[0].partition("[")[0].partition("<")[0]
    names = head.replace("::", ".").replace("->", ".").replace("?.", ".").split(".")
    if not all(name.isidentifier() for name in names):
        return value.startswith(("/", "./", "~/", "http", "(", "[", "=", ">")) and not is_random(value)
    if head != value:
        return not is_mixed(head) or "." in head or "_" in head or head.islower()
    return not is_mixed(value) and (len(names) > 1 or any(part in value.lower() for part in _NAME_PARTS))


def assigned_password(match: Match[str]) -> bool:
    value, sign = match["secret"], match["sign"]
    if not is_literal(value) or value.lower() in ("password", "passwd", "passphrase"):
        return False
    if match["quote"]:
        return " " not in value or "=" in sign or is_mixed(value)
    # After a colon or an arrow comes prose, a ticket or a type more often than a password.
    is_ticket = value.partition("-")[0].isupper() and value.partition("-")[2].isdigit()
    unlike_a_word = len(value) >= 6 and (is_mixed(value) or value.isdigit() or any(c in value for c in "!@#$%^&"))
    return not _is_code(value) and (sign in ("=", ":=") or (unlike_a_word and not is_ticket))


def assigned_key(match: Match[str]) -> bool:
    value = match["secret"]
    if len(value) < 10 or " " in value or not is_literal(value) or _is_code(value):
        return False
    # "The commit that fixed the token: 8f98f6fbf7a5"
    in_prose = match[0].startswith("token: ") and match.string[
        max(0, match.start() - 2) : match.start()
    ].lstrip().endswith(" ")
    if in_prose and not match["quote"] and not value.strip("0123456789abcdef-"):
        return False
    return is_random(value) or (bool(match["quote"]) and is_mixed(value))


def named_key(match: Match[str]) -> bool:
    """`STRIPE_KEY=…` is only as telling as its value."""
    return len(match["secret"]) >= 24 and match["secret"].count("-") != 4 and assigned_key(match)


def literal(match: Match[str]) -> bool:
    return is_literal(match["secret"])


def mixed(match: Match[str]) -> bool:
    return is_mixed(match["secret"])


def random(match: Match[str]) -> bool:
    return is_random(match["secret"])
