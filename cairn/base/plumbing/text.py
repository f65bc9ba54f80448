"""Small functions on strings."""

from __future__ import annotations

import json

_CONTROLS = [*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]


def decode(data: bytes, errors: str = "strict") -> str:
    """Text as people save it, in UTF-8 or UTF-16, without its byte order mark."""
    return data.decode(json.detect_encoding(data), errors)


def size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def squeeze(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = squeeze(text[: limit * 8])
    if len(line) <= limit and len(text) <= limit * 8:
        return line
    return line[: limit - 1].rstrip() + "…"


def clip_front(text: str, limit: int) -> str:
    """The end, as one line of at most `limit` characters. It begins with a whole word, if one begins soon."""
    line = squeeze(text[-limit * 8 :])
    if len(line) <= limit and len(text) <= limit * 8:
        return line
    end = line[-limit:]
    start = max(end.find(" ", 0, limit // 4), 0) + 1
    return "…" + end[start:]


def clip_bytes(text: str, limit: int) -> str:
    """One line of at most `limit` bytes."""
    line = clip(text, limit)
    if size(line) <= limit:
        return line
    return line.encode("utf-8", "replace")[: limit - size("…")].decode("utf-8", "ignore") + "…"


def well_formed(text: str) -> str:
    """JSON can carry half of a surrogate pair; UTF-8, and so SQLite, cannot."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def printable(text: str) -> str:
    """Spells out the characters that a terminal would act on."""
    if text.replace("\n", "").isprintable():
        return text
    escapes = {code: ascii(chr(code))[1:-1] for code in _CONTROLS}
    return "\r\n".join(part.translate(escapes) for part in text.split("\r\n"))


def without_colours(text: str) -> str:
    first, *coloured = text.split("\x1b[")
    return first + "".join(part.lstrip("0123456789;?")[1:] for part in coloured)


def stands_in(part: str, text: str) -> bool:
    """As whole words: `30` does not stand in `300`. A hash may be cut short, as git does."""
    may_go_on = len(part) >= 7 and not part.strip("0123456789abcdef") and not part.isdigit()
    place = text.find(part) if part else -1
    for _ in range(1000):
        if place < 0:
            break
        before = text[place - 1 : place]
        after = text[place + len(part) : place + len(part) + 1]
        if not (_joined(before, part[0]) or (_joined(part[-1], after) and not may_go_on)):
            return True
        place = text.find(part, place + 1)
    return False


def _joined(left: str, right: str) -> bool:
    return left.isalnum() and right.isalnum() and (left + right).isascii()


def digest(text: str) -> str:
    """A stable 64-bit name for a short string (FNV-1a). Stored files are named by it, so it must never change."""
    value = 0xCBF29CE484222325
    for byte in text.encode("utf-8", "surrogatepass"):
        value = (value ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return f"{value:016x}"


def fenced(code: str, language: str = "") -> str:
    fence = "```"
    while fence in code:
        fence += "`"
    return f"{fence}{squeeze(language).replace('`', '')}\n{code}\n{fence}"


def in_tag(tag: str, text: str) -> str:
    """What stands between the first `<tag>` and the last `</tag>`."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]


def word_after(label: str, text: str) -> str:
    """The letters, digits and dashes that follow the label's first occurrence."""
    rest = text.partition(label)[2][:100].lstrip()
    end = next((place for place, each in enumerate(rest) if not (each.isalnum() or each in "-_")), len(rest))
    return rest[:end]


def number_after(label: str, text: str) -> int | None:
    word = word_after(label, text)
    return int(word) if word.removeprefix("-").isdecimal() and len(word) < 12 else None
