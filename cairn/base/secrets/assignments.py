"""Credentials that are assigned to a name such as `password`: in code, settings, Makefiles and prose."""

from __future__ import annotations

from cairn.base.secrets import plausibility
from cairn.base.secrets.rule import Detector, compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from re import Match

PASSWORD_NAMES = "passw(?:or)?[dt]|passphrase|pwd|(?-i:_PASS)|db_pass"
KEY_NAMES = r"secret|token|(?:api|access|account|auth|private|secret|signing|encryption)[ _.-]?key(?:_base)?"
_VARIANT = r"(?:_(?:prod|production|staging|dev|test|live|old|new|value|\d{1,3}))?"
_YAML_BLOCK = r"(?: [|>]-?\r?\n)?"
_QUOTES = "\"'`"
_NAME_CHARACTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
_VALUE = (
    r"(?P<quote>\\?[\"'`])?(?P<secret>(?(quote)[^\"'`\n\\]{4,400}"
    r"|(?:[^\s\"'`,;&)\\]|\\(?![n\"'])|&(?!&|\w{1,30}=)){3,400}[^\s\"'`,;&).\\]))"
)


class _Assignment(Detector):
    def is_cued(self, low: str) -> bool:
        """Talk of tokens and keys is common and these patterns are slow, so a sign has to follow the cue."""
        for cue in self.cues:
            for after in low.split(cue)[1:]:
                rest = after[:30]
                if rest.startswith("_"):
                    rest = rest.lstrip(_NAME_CHARACTERS)
                if rest.lstrip("ordt\\\"'`*] \t").startswith(("=", ":", "?=", "+=", ".=", "string =")):
                    return True
        return False


class _ListAssignment(Detector):
    """`user, password = "ann", "hunter2"`, where the values go to the names in turn."""

    def spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        for match in compiled(self.pattern).finditer(text):
            values = compiled(r"([\"'])(.*?)\1|[\w.]+").finditer(text, *match.span("values"))
            for name, value in zip(match["names"].lower().split(","), values):
                if name.endswith("password") and value[2] and plausibility.is_literal(value[2]):
                    yield value.start(2), value.end(2), self.kind


def _pattern(names: str) -> str:
    return (
        rf"(?P<name>(?i:(?:{names}){_VARIANT}))\\?[\"'`*\]]{{0,2}}(?:(?:: ?| )[sS]tr(?:ing)?(?= ?=))?"
        rf"(?P<gap>[ \t]{{0,20}})(?P<sign>:{{1,3}}=|[?+.]=|=>|=(?!=)|:){_YAML_BLOCK}[ \t]{{0,20}}{_VALUE}"
    )


class _Place:
    """What stands around an assignment on its line."""

    def __init__(self, match: Match[str]) -> None:
        self.value = match["secret"]
        self.sign = match["sign"]
        self.quote = match["quote"]
        self.is_spaced = bool(match["gap"])
        before = match.string[max(0, match.start() - 300) : match.start()].rpartition("\n")[2]
        self.lead = before.rstrip(_NAME_CHARACTERS)
        self.name = before[len(self.lead) :] + match["name"]
        self.up_to_value = before + match.string[match.start() : match.start("secret")]
        self.after = match.string[match.end() : match.end() + 40].partition("\n")[0].rstrip()

    def holds_a_value(self) -> bool:
        is_in_mark = "[redacted: " in self.lead.rpartition("]")[2]
        return plausibility.is_literal(self.value) and not (is_in_mark or self._quote_closes() or self._is_in_list())

    def _quote_closes(self) -> bool:
        """The quote ends a code span or a string, as in `"password=" + word`, and no value follows."""
        if not self.quote:
            return False
        earlier = self.up_to_value.replace("```", "")
        if earlier.count(self.quote) % 2:
            return False
        return self.quote == "`" or self.value[0] in " ,.;:)]}+/|"

    def _is_in_list(self) -> bool:
        """Several names are assigned at once, so the first value belongs to another."""
        if self.sign not in ("=", ":=") or not self.is_spaced or not self.after.lstrip(_QUOTES).startswith(","):
            return False
        names = self.lead.rstrip(_NAME_CHARACTERS + ".").strip()
        return names.endswith(",") and not names.strip(_NAME_CHARACTERS + "., ")

    def is_setting(self) -> bool:
        """A variable of a shell, a Makefile or a container, whose value needs no quotes."""
        if not self.name.isupper() or self._is_constant_or_call():
            return False
        if self.sign == ":":
            return self.is_whole_line() and self.value.islower() and "." not in self.value
        if self.sign == "=" and (self.is_spaced or self.after.startswith((",", ")"))):
            return False
        return self.sign != "=>" and not plausibility.is_location(self.value) and "env." not in self.value

    def _is_constant_or_call(self) -> bool:
        return self.value.isupper() or "(" in self.value or "[" in self.value

    def is_whole_line(self) -> bool:
        return not self.lead.strip(" \t-") and (not self.after or self.after.startswith(" #"))

    def is_in_program(self) -> bool:
        """Here a bare word is a variable."""
        if self.lead.endswith(("self.", "this.", "cls.", "->", "$", "@", "let ", "const ", "var ", "val ")):
            return True
        if self.sign == ":=" or (self.is_spaced and self.after.startswith((",", ";", ")", " if ", " or ", " +"))):
            return True
        is_argument = "(" in self.lead.replace(" (", "") or self.lead.isspace()
        return is_argument and self.after.startswith((",", ")"))


def _is_password(match: Match[str]) -> bool:
    place = _Place(match)
    value = place.value
    if not place.holds_a_value():
        return False
    if not place.quote and place.is_setting():
        return True
    if value.lower() in ("password", "passwd", "passphrase"):
        return False
    if place.quote:
        return " " not in value or "=" in place.sign or plausibility.is_mixed(value)
    if plausibility.is_code(value):
        return False
    if place.sign.endswith("="):
        return not _is_variable(place)
    return _is_password_after_label(place)


def _is_password_after_label(place: _Place) -> bool:
    """For a value without quotes that follows a colon or an arrow."""
    value = place.value
    if place.is_whole_line() and place.name.islower() and value.isalpha() and value.islower():
        return len(value) >= 6  # YAML
    # After a colon or an arrow comes prose, a ticket or a type more often than a password.
    project, _, number = value.partition("-")
    if len(value) < 6 or (project.isupper() and number.isdigit()):
        return False
    return plausibility.is_mixed(value) or value.isdigit() or any(c in value.lstrip("&") for c in "!@#$%^&")


def _is_variable(place: _Place) -> bool:
    if not place.value.isidentifier() or plausibility.is_mixed(place.value):
        return False
    is_constant = place.value.isupper() and "_" in place.value
    return is_constant or place.is_in_program()


def _is_key(match: Match[str]) -> bool:
    place = _Place(match)
    value = place.value
    if len(value) < 10 or " " in value or not place.holds_a_value():
        return False
    if value.isalpha() and value.islower() and place.is_setting():
        return True
    if plausibility.is_code(value):
        return False
    if place.quote:
        return plausibility.is_random(value) or plausibility.is_mixed(value)
    return not _is_hash_in_prose(match, place) and plausibility.is_random(value)


def _is_hash_in_prose(match: Match[str], place: _Place) -> bool:
    # "The commit that fixed the token: 8f98f6fbf7a5"
    is_prose = match[0].startswith("token: ") and place.lead[-2:].lstrip().endswith(" ") and place.name == "token"
    return is_prose and not place.value.strip("0123456789abcdef-")


def _is_named_key(match: Match[str]) -> bool:
    """`STRIPE_KEY=…` and `auth: …` may hold anything, so only a long random value counts."""
    value = match["secret"]
    is_uuid = value.count("-") == 4
    return len(value) >= 24 and not is_uuid and plausibility.is_random(value) and _is_key(match)


_ITEM = r"(?:\"[^\"\n]{0,200}\"|'[^'\n]{0,200}'|[\w.]{1,60})"
RULES = [
    _Assignment(
        "password",
        ("passw", "passphrase", "pwd", "_pass"),
        ("passw", "passphrase", "pwd", "_pass"),
        _pattern(PASSWORD_NAMES),
        _is_password,
    ),
    _ListAssignment(
        "password",
        ("password",),
        (' = "', " = '", ':= "', ', "', ", '"),
        r"(?m)^[ \t]{0,40}(?P<names>[\w.]{1,60}(?:, [\w.]{1,60}){1,5}) :?= "
        + rf"(?P<values>{_ITEM}(?:, {_ITEM}){{1,5}})",
    ),
    _Assignment("credential", ("secret", "token", "key"), ("secret", "token", "key"), _pattern(KEY_NAMES), _is_key),
    _Assignment(
        "credential",
        ("_key", "auth", "creds", "credentials"),
        ("_key", "auth", "authorization", "creds", "credentials"),
        _pattern("(?-i:_KEY)|auth(?:orization)?|creds|credentials"),
        _is_named_key,
    ),
]
