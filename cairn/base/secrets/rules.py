"""Credentials that their surroundings give away: key blocks, addresses, headers, SQL and XML."""

from __future__ import annotations

from cairn.base.secrets import plausibility
from cairn.base.secrets.assignments import KEY_NAMES, PASSWORD_NAMES
from cairn.base.secrets.rule import Detector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Match


def _is_literal(match: Match[str]) -> bool:
    return plausibility.is_literal(match["secret"])


def _is_mixed(match: Match[str]) -> bool:
    return plausibility.is_mixed(match["secret"])


def _is_sql_password(match: Match[str]) -> bool:
    """Prose too has things that are identified by something."""
    statement = match.string[max(0, match.start() - 200) : match.start()].rpartition(";")[2].lower()
    is_sql = any(verb in statement for verb in ("create ", "alter ", "grant ", "set "))
    if match[0][:8].isupper():
        is_sql = is_sql or bool(match["quote"])
    else:
        is_sql = is_sql and bool(match["quote"]) and any(noun in statement for noun in ("user ", "role ", " to "))
    value = match["secret"]
    return (
        is_sql and plausibility.is_literal(value) and value not in ("RANDOM", "PASSWORD", "VALUES") and value[0] != " "
    )


def _is_field_value(match: Match[str]) -> bool:
    value = match["secret"]
    if not plausibility.is_literal(value) or plausibility.is_location(value):
        return False
    if match["key"]:
        return " " not in value and plausibility.is_random(value)
    is_label = value.lower() == "password" or (" " in value and not plausibility.is_mixed(value))
    return not is_label


_FIELD = rf"[\w.:-]{{0,60}}?(?i:{PASSWORD_NAMES}|(?P<key>{KEY_NAMES}))"
_FIELD_CUES = ("passw", "passphrase", "_pass", "pwd", "secret", "token", "key")
_SQL_STRING = r"N?(?P<quote>\\?['\"])?(?P<secret>(?(quote)(?:''|(?!(?P=quote))[^\n]){3,200}|[\w#$]{3,60}))"

RULES = [
    Detector(
        "private-key",
        ("private key",),
        ("-----begin",),
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S]){0,20000}-----END [A-Z0-9 ]{0,45}-----|(?:(?:\s|\\[rn]){1,40}[\w+/=]{16,})+))",
    ),
    Detector("jwt", ("eyj",), (".",), r"(?:(?<![\w-])|(?<=\\n))(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    # Telegram's and Microsoft Entra's have their mark in the middle.
    Detector("api-key", (":aa",), (":aa",), r"(?<!\d)(?P<secret>\d{6,12}:AA[\w-]{32,33})(?![\w-])"),
    Detector("api-key", ("~",), ("q~",), r"(?<![\w.~-])(?P<secret>[\w.~-]{4}Q~[\w.~-]{30,}[\w~-])"),
    Detector(
        "slack-token",
        (".com/",),
        ("hooks.slack.com",),
        r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[A-Za-z0-9/]{20,})",
    ),
    Detector(
        "url-credentials",
        (".com/",),
        ("/api/webhooks/", "/webhookb2/"),
        r"(?:discord(?:app)?\.com/api/webhooks/\d{1,30}|office\.com/webhookb2)/(?P<secret>[\w@/-]{60,})",
    ),
    Detector(
        "url-credentials", ("@",), ("://",), r"://[^\s:/@]{0,100}:(?P<secret>(?!\d+[?#])[^\s/]{3,200})@\w", _is_literal
    ),
    Detector("url-credentials", ("@",), ("://",), r"://(?P<secret>[A-Za-z0-9]{20,200})@\w", _is_mixed),
    Detector("credential", ("sig=",), ("sig=",), r"[?&]sig=(?P<secret>[\w%+/]{30,}=*)"),
    Detector("auth-header", ("bearer",), ("bearer ",), r"(?i:bearer) {1,4}(?P<secret>[\w.~+/-]{16,}=*)", _is_mixed),
    Detector(
        "auth-header",
        ("authorization",),
        ("basic ", "token ", "apikey "),
        r"(?i:authorization\W{1,5}(?:basic|(?:api-)?token|apikey)) (?P<secret>(?![a-z]+\b)[\w+/-]{12,}=*)",
    ),
    Detector(
        "password",
        ("passw",),
        ("password is ",),
        r"(?i:password is) [\"'`]?(?P<secret>[^\s\"'`,-]{5,99}[^\s\"'`,.-])(?![\w-]| hash| enc)",
        _is_mixed,
    ),
    Detector(
        "password",
        ("passw",),
        ("machine ",),
        r"machine \S{1,100}\s{1,20}login \S{1,100}\s{1,20}password (?P<secret>[^\s\"'`\\]{3,200})",
        _is_literal,
    ),
    Detector(
        "password",
        ("identified",),
        (" by ",),
        rf"(?i:identified(?: with \w{{1,40}})? by(?: password)?) {_SQL_STRING}",
        _is_sql_password,
    ),
    Detector(
        "password",
        ("passw",),
        ("password '", "password \\'", "password('", "password = n'", "password for "),
        rf"\b(?i:password(?: for \S{{1,100}} =(?: password\()?| =(?= N'))?)[ (]?(?=N?\\?'){_SQL_STRING}",
        _is_sql_password,
    ),
    Detector(
        "password",
        ("password>", "password ", "passwd>", "passphrase>", "_pass>", "pwd>", "secret>", "token>", "key>"),
        ("</",),
        rf"<{_FIELD}(?: [^<>\n]{{1,100}})?>\s{{0,40}}(?:<!\[CDATA\[)?(?P<secret>[^\s<>][^<>\n]{{1,400}}?[^\s<>])"
        r"(?:\]\]>)?\s{0,40}</",
        _is_field_value,
    ),
    # A name and a value side by side: in attributes, in elements, in JSON, or in a container's list of variables.
    Detector(
        "password",
        ("value=", "value:", '"value"', "<value>", "<key>", 'password">', 'secret">', 'token">', 'key">'),
        _FIELD_CUES,
        rf"(?:(?i:name|key)(?:=\\?[\"']|>)|name: |name\": ?\"){_FIELD}"
        r"(?:\\?[\"'](?:\s{1,40}(?i:value)=\\?[\"']|>|,\s{0,40}\"value\": ?\")"
        r"|</\w{1,9}>\s{0,40}<(?:value|string)>|\s{1,40}value: [\"']?)"
        r"(?P<secret>[^\s\"'<>\\][^\"'<>\r\n\\]{2,400})",
        _is_field_value,
    ),
    Detector(
        "password",
        ("_pass", "password", "_secret", "_token", "_key"),
        ("env ",),
        rf"(?m)^ENV {_FIELD} [\"']?(?P<secret>[^\s\"']{{3,400}})",
        _is_field_value,
    ),
]
