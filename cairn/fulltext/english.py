"""Stop words and stems. Cairn stems for itself, so that search works alike with and without FTS5."""

from __future__ import annotations

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could d did
    do does doing done don each for from had has have having he her here hers him his how i if in into is it its just
    ll m may me might more most much must my no nor not of on once only or other our out over own re s same she should
    so some such t than that the their them then there these they this those through to too up us ve very was we were
    what when where which while who whom whose why will with would you your yours
    aber als auch auf aus bei das dass dem den der des die ein eine einem einen einer es fur haben hat ich im ist mit
    nach nicht oder sich sie sind und vom von warum welche wie wir wird zu zum zur""".split()  # noqa: SIM905
)
_FAMILIES = """
    alias/aliases begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
    child/children choose/chose/chosen come/came db/dbs draw/drew/drawn drive/drove/driven eat/ate/eaten
    embed/embeds/embedded/embedding/embeddings fall/fell feel/felt find/found fly/flew/flown forget/forgot/forgotten
    freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes/going grow/grew/grown hang/hung hear/heard
    hide/hid/hidden hold/held id/ids index/indices keep/kept know/knew/known lead/led lose/lost make/made man/men
    mean/meant meet/met pay/paid person/people run/ran say/said see/saw/seen sell/sold send/sent show/shown
    sing/sang/sung speak/spoke/spoken spend/spent status/statuses stick/stuck take/took/taken teach/taught tell/told
    think/thought throw/threw/thrown understand/understood use/used/using win/won woman/women write/wrote/written
"""
_IRREGULAR = {form: forms[0] for family in _FAMILIES.split() for forms in [family.split("/")] for form in forms}
# Each ending with what it leaves behind; the longer come first.
_DERIVED = (
    *(
        ("ification", "ify"),
        ("ization", "ize"),
        ("isation", "ize"),
        ("izer", "ize"),
        ("ational", "ate"),
        ("ation", "ate"),
    ),
    *(("ator", "ate"), ("ility", "le"), ("ness", ""), ("ment", ""), ("ship", ""), ("hood", ""), ("ful", "")),
    *(("ally", ""), ("ly", ""), ("ency", "ent"), ("ence", "ent"), ("ance", "")),
    *(("tion", "t"), ("sion", "s"), ("ity", ""), ("ive", ""), ("able", ""), ("ical", "ic")),
    *(("ate", ""), ("ize", ""), ("ise", ""), ("ent", ""), ("ous", ""), ("al", ""), ("er", "")),
)


def stem(word: str) -> str:
    """`word` is in lower case. Stems need only agree with each other, not be words."""
    word = _IRREGULAR.get(word, word)
    if word in ("embed", "alias") or len(word) <= 3 or not (word.isascii() and word.isalpha()):
        return word
    word = _uninflected(word)
    for ending, rest in _DERIVED:
        if word.endswith(ending) and len(word) - len(ending) + len(rest) >= 5:
            word = word[: -len(ending)] + rest
    return _with_uniform_ending(word)


def _with_uniform_ending(word: str) -> str:
    """Evens out the spellings that change before a suffix: a final e, a double l and a final y."""
    if len(word) > 3 and not _is_short(word[:-1]):
        word = word.removesuffix("e")
    if len(word) > 3 and word.endswith("ll"):
        word = word[:-1]
    if len(word) > 3 and word.endswith("y"):
        word = word[:-1] + "i"
    return word


def _uninflected(word: str) -> str:
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "shes", "tches")):
        return word[:-2]
    if word.endswith("s") and not word.endswith(("ss", "us", "sis")):
        word = word[:-1]
    if word.endswith("ing"):
        return _verb(word[:-3]) or word
    if word.endswith("ed") and not word.endswith("eed"):
        return _verb(word[:-2]) or word
    return word


def _verb(base: str) -> str:
    """The verb that has this form before -ing or -ed. Nothing if it cannot be one, like the `str` of `string`."""
    if len(base) < 3 or not any(letter in "aeiouy" for letter in base):
        return ""
    if base[-1] == base[-2] and base[-1] not in "lszfaeo" and len(base) > 3:
        return base[:-1]
    if _is_short(base) or base.endswith(("at", "iz", "is", "ur", "iv", "nc", "bl")):
        return base + "e"
    return base


def _is_short(base: str) -> bool:
    """Like `cod` or `nam`, whose final e tells them from another word."""
    return len(base) == 3 and base[0] not in "aeiou" and base[1] in "aeiouy" and base[2] not in "aeiouwxy"
