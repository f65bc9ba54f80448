"""What credentials look like.

Each rule has cue words. Its pattern is compiled and run only when a cue is present, which keeps `re` off
the path of most hooks. Every repetition is bounded or anchored, so the time is linear in the input.
"""

from __future__ import annotations

from cairn.secrets import judging

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable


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
        rf"(?i:{names})\\?[\"'`*\]]{{0,2}}(?:: ?[sS]tr(?:ing)?(?= ?=))?"
        r"[ \t]{0,20}(?P<sign>:=|=>|=(?!=)|:)[ \t]{0,20}(?P<quote>\\?[\"'`])?"
        r"(?P<secret>(?(quote)[^\"'`\n\\]{4,400}|(?:[^\s\"'`,;&)]|&(?!&|\w{1,30}=)){3,400}[^\s\"'`,;&).]))"
    )


_RULES = [
    _Rule(
        "private-key",
        "-----begin",
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S]){0,20000}-----END [A-Z0-9 ]{0,45}-----|(?:(?:\s|\\[rn]){1,40}[\w+/=]{16,})+))",
    ),
    _token("aws-key", "akia asia", r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _token("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}"),
    _token("api-key", "sk-", r"sk-(?:ant|proj)-[\w-]{16,}|sk-[A-Za-z0-9]{20,}[\w-]*"),
    _token("api-key", "sk-", r"sk-[\w-]{20,}", judging.random),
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
    _Rule("url-credentials", "://", r"://[^\s:/@]{0,100}:(?P<secret>(?!\d+[?#])[^\s/]{3,200})@\w", judging.literal),
    _Rule("url-credentials", "://", r"://(?P<secret>[A-Za-z0-9]{20,200})@\w", judging.mixed),
    _Rule("auth-header", "bearer", r"(?i:bearer) {1,4}(?P<secret>[\w.~+/-]{16,}=*)", judging.mixed),
    _Rule(
        "auth-header",
        "authorization",
        r"(?i:authorization\W{1,5}(?:basic|token)) (?P<secret>(?![a-z]+\b)[\w+/-]{12,}=*)",
    ),
    _Rule(
        "password",
        "passw passphrase pwd _pass",
        _assignment("passw(?:or)?[dt]|passphrase|pwd|(?-i:_PASS)|db_pass"),
        judging.assigned_password,
    ),
    _Rule(
        "password",
        "--pass --token --api-key --secret",
        r"--(?:password|token|api-key|secret) (?P<secret>[^\s\"'`]{6,200})",
        judging.mixed,
    ),
    _Rule("password", "mysql", r"mysql[^\n|&;]{0,100} -p(?P<secret>(?!\d+:\d)[^\s\"'`]{4,200})", judging.literal),
    _Rule(
        "password",
        "password",
        r"(?i:password is) [\"'`]?(?P<secret>[^\s\"'`,-]{5,99}[^\s\"'`,.-])(?![\w-]| hash| enc)",
        judging.mixed,
    ),
    _Rule("password", "curl", r" (?:-u|--user) [\"']?[\w.@-]{1,60}:(?P<secret>[^\s\"'`]{4,200})", judging.literal),
    _Rule(
        "credential",
        "secret token key key_base",
        _assignment(r"secret|token|(?:api|access|account|auth|private|secret|signing|encryption)[ _-]?key(?:_base)?"),
        judging.assigned_key,
    ),
    _Rule("credential", "_key", _assignment("(?-i:_KEY)"), judging.named_key),
    _Rule("credential", "sig=", r"[?&]sig=(?P<secret>[\w%+/]{30,}=*)"),
]
CUES = [(cue, rule) for rule in _RULES for cue in rule.cues]
