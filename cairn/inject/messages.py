"""The user's messages: which matter most, and how a long one is cut."""

from __future__ import annotations

from cairn.support.text import clip, squeeze

LEAST = 200  # characters of a message that are always kept
_RULE_WORDS = frozenset(
    """never always don't dont mustn't shouldn't must avoid forbidden refrain
    nie niemals immer darf darfst muss musst""".split()  # noqa: SIM905
)
# These make a rule only at a sentence's beginning: "No new dependencies", "Use pnpm, not npm".
_RULE_OPENINGS = ("no ", "only ", "stop ", "keep ", "leave ", "use ", "kein", "nur ", "nicht ")
_CORRECTING_WORDS = frozenset(
    "no nope not wrong instead actually undo revert nein nicht falsch stattdessen".split()  # noqa: SIM905
)
_NO_RULE_AFTER = ("i", "we", "it", "that", "they", "ich")  # "I don't understand" forbids nothing
_ASSENT = frozenset(
    """y yes yep yeah ok okay sure continue proceed go on ahead do it please thanks thank you good great
    ja weiter danke bitte gut""".split()  # noqa: SIM905
)
_PUNCTUATION = str.maketrans({**dict.fromkeys('.,;:!?()"*', " "), "’": "'"})


def _words(text: str) -> list[str]:
    return text.lower().translate(_PUNCTUATION).split()


def is_assent(text: str) -> bool:
    """Also true of a mistyped slash command: neither says anything."""
    return len(text) < 25 and (
        _ASSENT.issuperset(_words(text)) or (text[:1] == "/" and text[1:].isalpha()) or text == "/"
    )


def rules_in(text: str) -> list[str]:
    """The sentences that require or forbid something."""
    found = []
    for sentence in text[:8000].replace(". ", ".\n").replace("! ", "!\n").replace("? ", "?\n").split("\n"):
        words = _words(sentence.lower().replace("do not", "don't").replace("should not", "shouldn't"))
        said = [(before, word) for before, word in zip(["", *words], words) if word in _RULE_WORDS]
        orders = any(before not in _NO_RULE_AFTER or word in ("must", "never", "always") for before, word in said)
        opening = sentence.lower().lstrip(" -*").removeprefix("please ").removeprefix("bitte ")
        is_question = sentence.rstrip().endswith("?") and words[-1:] not in (["ok"], ["okay"], ["please"])
        if (orders or opening.startswith(_RULE_OPENINGS)) and not is_question:
            found.append(squeeze(sentence))
    return found


def corrects(text: str) -> bool:
    return not _CORRECTING_WORDS.isdisjoint(_words(text[:400]))


def key(text: str) -> str:
    """What must be found of a message to count it as present."""
    return squeeze(text[:4000])[:LEAST]


def forms(text: str, name: str, longest: int) -> list[str]:
    """Bullets, from the least that may be shown to the most. `name` is the id that fetches the whole."""
    flat = squeeze(text[:8000])
    whole = "- " + text.replace("\n#", "\n  #")
    if len(flat) <= LEAST + 20 and len(text) <= 8000:
        return [whole if len(text) < len(flat) + 40 else f"- {flat}"]
    mark = f"[… {name}]"
    found = [f"- {flat[:LEAST]}{mark}"]
    # A rule may stand anywhere, and what to do with a paste often comes after it.
    last = squeeze(text.rstrip().rpartition("\n")[2]) if longest else ""
    later = [part for part in dict.fromkeys([*rules_in(text), last]) if part not in flat[:LEAST] and len(part) <= 300]
    ending = f" {clip(' […] '.join(later), 500)}" if later else ""
    found += [found[0] + ending] if ending else []
    if len(text) <= longest:
        found.append(whole)
    elif longest > 1000:
        found.append(f"- {text[:longest]}{mark}{ending}".replace("\n#", "\n  #"))
    return found
