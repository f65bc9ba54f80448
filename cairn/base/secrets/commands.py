"""Credentials on command lines. A short option counts only after its own program: `-p` is mostly a port."""

from __future__ import annotations

from cairn.base.secrets import plausibility
from cairn.base.secrets.rule import Detector, compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from re import Match

_GAP = r"(?:[ \t]|\\\r?\n){1,40}"
_ARGUMENT = (
    r"(?P<quote>\\?[\"'])?(?P<secret>(?(quote)(?:(?!(?P=quote))[^\n]){3,200}|(?!-)[^\s\"'`;|]{2,199}[^\s\"'`;|),.\\]))"
)
_AFTER_USER = (
    r"(?P<quote>[\"'])?[\w.@\\${}+-]{0,80}[:%]"
    r"(?P<inner>[\"'])?(?P<secret>(?(inner)[^\"'\n]{3,200}|(?(quote)[^\"'\n]{3,200}|[^\s\"'`;|]{3,200})))"
)
# To the end of the command: separators count only outside quotes, and a backslash continues the line.
_REST = r"(?:\\\r?\n|\"[^\"\n]{0,200}\"|'[^'\n]{0,200}'|[^\n|&;`])*"
_FIND_TESTS = ("rint", "rint0", "rintf", "rune", "erm", "ath")  # find /var/lib/mysql -print
_MANUAL_WORDS = ("PASSWORD", "PASS", "password", "token", "flag", "option")


def _is_password(match: Match[str]) -> bool:
    value = match["secret"]
    is_port = value.count(":") in (1, 2) and not value.strip("0123456789.:")
    is_user_id = match[0].endswith(f" {value}:{value}") and value.isdigit()
    if is_port or is_user_id or value in _FIND_TESTS or value in _MANUAL_WORDS:
        return False
    return plausibility.is_literal(value) and not plausibility.is_location(value) and not value.startswith(("[", ">"))


def _is_no_word(match: Match[str]) -> bool:
    """Any program may have the option, and prose may speak of it."""
    value = match["secret"]
    if len(value) < 6 or not _is_password(match):
        return False
    if plausibility.has_own_digits(value):
        return True
    if "pass" not in match["option"] or value.isupper():
        return False
    following = match.string[match.end() : match.end() + 2]
    return bool(match["quote"]) or following in ("", " -", " \\") or following[0] in "\r\n"


class _Option(Detector):
    """Its cues are the programs, and its pattern is searched for in each of their commands."""

    def is_cued(self, low: str) -> bool:
        return " -" in low and super().is_cued(low)

    def spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        programs = "|".join(self.cues)
        for command in compiled(rf"(?:{programs})[\w.-]{{0,12}}(?=[ \t]){_REST}").finditer(text):
            for match in compiled(self.pattern).finditer(text, *command.span()):
                if _is_password(match):
                    yield match.start("secret"), match.end("secret"), self.kind


def _option(stems: str, programs: str, pattern: str) -> Detector:
    return _Option("password", tuple(stems.split("|")), tuple(programs.split("|")), pattern)


_REGISTRIES = "|".join(f"{program} login" for program in ("docker", "podman", "buildah", "skopeo", "oras", "registry"))
RULES = [
    _option(" -p", "mysql|mariadb|7z|unrar", rf" -p{_ARGUMENT}"),
    _option(" -p", f"{_REGISTRIES}|az login|oc login|cf login|mongo|cqlsh|twine", rf" -p(?:{_GAP}|=){_ARGUMENT}"),
    _option(" -p", "sqlcmd|bcp|ipmitool|mosquitto_|zip", rf" -P{_GAP}{_ARGUMENT}"),
    _option("-cli ", "redis-cli", rf" (?:-a|--pass){_GAP}{_ARGUMENT}"),
    _option(" -w", "ldapsearch|ldapadd|ldapmodify|ldapwhoami|-generic-password", rf" -w{_GAP}{_ARGUMENT}"),
    _option("curl", "curl", rf"\s(?:-[a-zA-Z]{{0,5}}u|-U|--(?:proxy-)?user)(?:{_GAP}|=)?{_AFTER_USER}"),
    _option("curl", "curl", r"\s(?:-u|--user) [\"']?(?P<secret>[\w!-]{12,200}):(?![^\s\"'])(?![\"']\S)"),
    _option("%", "smbclient|rpcclient", rf" -U{_GAP}{_AFTER_USER}"),
    _option("pass:", "openssl", r"[ \"']pass:(?P<secret>[^\s\"'`]{3,200})"),
    _option("storepass|keypass", "keytool|jarsigner", rf" -(?:src|dest)?(?:store|key)pass{_GAP}{_ARGUMENT}"),
    _option("passw", "htpasswd", rf" -[a-zA-Z]{{0,4}}b[a-zA-Z]{{0,4}}(?: [^\s]{{1,200}}){{1,4}} {_ARGUMENT}[\"']?\s?$"),
    # The options after its own belong to the program that it starts.
    Detector("password", ("sshpass",), (" -p",), rf"sshpass(?: -v)? -p(?:{_GAP})?{_ARGUMENT}", _is_password),
    Detector(
        "password",
        ("passw",),
        ("chpasswd",),
        r"echo [\"']?[\w.-]{1,40}:(?P<secret>[^\s\"'|]{3,200})[\"']? ?\| ?(?:sudo )?chpasswd",
        _is_password,
    ),
    Detector(
        "credential",
        ("passw", "requirepass", "secret", "token", "key"),
        ("configure set ", "config set ", "setenv "),
        r"(?:config(?:ure)? set|setenv)(?: --?[\w-]{1,20}(?: [\w-]{1,40})??){0,2} [\w./:@-]{0,100}"
        rf"(?i:password|requirepass|secret|token|(?:access|api)[_-]?key){_GAP}{_ARGUMENT}",
        _is_password,
    ),
    Detector(
        "password",
        ("passw", "passphrase", "requirepass", "-secret", "-token", "-api-key"),
        ("-password ", "-passphrase ", "-requirepass ", "-token ", "-secret ", "-api-key "),
        r"(?P<option>--(?!no-|ask-)(?:[a-z]{1,12}-){0,2}(?:password|passphrase|requirepass|token|secret|api-key))"
        rf" {_ARGUMENT}",
        _is_no_word,
    ),
]
