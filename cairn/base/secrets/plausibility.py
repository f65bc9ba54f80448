"""Tells a credential from the code or placeholder that can stand in the same place, by the value alone."""

from __future__ import annotations

_CODE_WORDS = {
    *("none", "null", "nil", "true", "false", "undefined", "empty", "required", "optional", "await", "lambda"),
    *("string", "bytes", "value", "input", "self", "this", "function", "hidden", "redacted", "example", "todo"),
    *("number", "boolean", "bool", "text", "varchar", "object", "unknown", "hashed", "missing", "unset", "masked"),
    *("enabled", "disabled", "unchanged", "encrypted", "generated"),
}
_STAND_INS = ("your-", "your_", "your ", "xxxx", "***", "...", "…", "placeholder", "[redacted", "[[cairn-hold")
_NAME_PARTS = ("password", "passwd", "passphrase", "pwd", "pw_", "_pw", "token", "key", "cred")
# The digits in these do not make a name a secret: Uint8Array, Ed25519PrivateKey.
_NUMBERED_TERMS = (
    *(f"{stem}{bits}" for stem in ("int", "float", "utf", "bytes", "base") for bits in (128, 64, 58, 32, 16, 8)),
    *(f"{stem}{bits}" for stem in ("sha", "aes", "hs", "rs", "es") for bits in (512, 384, 256, 128)),
    *("25519", "ed448", "secp256k1", "secp256r1", "p256", "p384", "x509", "pkcs12", "pkcs8", "pkcs1", "rsa2048"),
    *("rsa4096", "oauth2", "argon2", "pbkdf2", "sha1", "md5", "b64"),
)


def is_literal(value: str) -> bool:
    """False for a variable, a template or a placeholder."""
    low = value.lower()
    if low in _CODE_WORDS or any(sign in low for sign in _STAND_INS):
        return False
    if value.startswith(("{", "<", "$(", "${", "%(", "%{", "#{", "$env:", "\\$")):
        return False
    if value[0] in "$%" and value.isupper() and value[1:].strip("%").isidentifier():
        return False
    return not (value[0] == "$" and value[1:].replace("_", "").isalpha())


def is_mixed(value: str) -> bool:
    return any(c.isdigit() for c in value) and any(c.isalpha() for c in value)


def _parts(value: str) -> list[str]:
    return value.replace("_", "-").replace("/", "-").replace(".", "-").split("-")


def _turns(part: str) -> int:
    """How often digits, capitals and small letters alternate. A capital that begins a word does not count."""
    kinds = ["0" if c.isdigit() else "A" if c.isupper() else "a" for c in part]
    return sum(pair[0] != pair[1] and pair != ("A", "a") for pair in zip(kinds, kinds[1:]))


def is_random(value: str) -> bool:
    """Some stretch of it is unlike any word: `k8s-db-credentials` and `AuthenticationTokenV2` have none."""
    long_parts = [part for part in _parts(value) if len(part) >= 8]
    return any(_turns(part) >= len(part) / 5 or sum(map(str.isdigit, part)) >= 3 for part in long_parts)


def is_scrambled(body: str) -> bool:
    """For what follows a prefix, where less is needed than `is_random` asks: anything but words and numbers."""
    if body.isalnum() and not body.isalpha():
        return True
    return not all(_is_word_or_number(part) for part in _parts(body) if len(part) >= 5)


def _is_word_or_number(part: str) -> bool:
    if part.isdigit():
        return len(part) < 10  # a date or a ticket
    has_one_case = part[1:].islower() or part.isupper()
    return len(part) < 20 and has_one_case and (part.isalpha() or _turns(part) <= 2)


def has_own_digits(name: str) -> bool:
    """It has letters, and digits other than those of a technical term."""
    low = name.lower()
    for term in _NUMBERED_TERMS:
        low = low.replace(term, "x")
    return is_mixed(low)


def is_location(value: str) -> bool:
    return value.startswith(("/", "./", "../", "~/", "http")) and not is_random(value)


def is_code(value: str) -> bool:
    """A call, an attribute, a type or a path, or a name that speaks of a credential."""
    bare = value.lstrip("&*").rstrip("?!")
    head = bare.partition("(")[0].partition("[")[0].partition("<")[0]
    names = head.replace("::", ".").replace("->", ".").replace("?.", ".").split(".")
    if not all(name.isidentifier() for name in names):
        return is_location(value) or (bare.startswith(("(", "[", "=", ">")) and not is_random(value))
    if head != bare:
        return not has_own_digits(head) or "." in head or "_" in head or head.islower()
    if is_mixed(bare):
        return not has_own_digits(bare)
    return len(names) > 1 or any(part in bare.lower() for part in _NAME_PARTS)
