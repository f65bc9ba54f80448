"""The words that models use for buckets and fields, in every language that Cairn understands."""

from __future__ import annotations


def _index(**spellings: str) -> dict[str, str]:
    return {word.strip(): name for name, words in spellings.items() for word in words.split(",")}


_BUCKETS = _index(
    decisions="decisions, decision, key decisions, decisions made, decided, entscheidungen, entscheidung, "
    "beschluesse, beschluss, getroffene entscheidungen",
    evidence="evidence, findings, belege, beleg, nachweise, nachweis, beweise, evidenz, befunde, erkenntnisse",
    open_questions="open questions, open question, questions, question, open issues, unresolved questions, "
    "offene fragen, offene frage, fragen, offene punkte",
    constraints="constraints, constraint, user constraints, standing constraints, einschraenkungen, einschraenkung, "
    "randbedingungen, rahmenbedingungen, vorgaben, vorgabe, beschraenkungen, bedingungen, regeln",
    verbatim="verbatim, exact values, verbatim values, verbatim items, woertlich, woertliches, wortlaut, "
    "wortwoertlich, wortgetreu, exakte werte, zitate",
    next_steps="next steps, next step, next, next actions, todo, to do, naechste schritte, naechster schritt, "
    "weitere schritte, weiteres vorgehen",
    discarded="discarded, discarded approaches, discarded options, discarded ideas, rejected approaches, dead ends, "
    "verworfen, verworfenes, verworfene ansaetze, verworfene ideen, verworfene optionen, abgelehnt",
)
_FIELDS = _index(
    why="why, reason, rationale, because, warum, grund, begruendung, weil",
    status="status",
    alternatives="alternatives, alternative, alternatives considered, rejected, instead of, alternativen, statt",
    supersedes="supersedes, replaces, ersetzt",
    source="source, quelle",
    quote="quote, zitat",
    scope="scope, geltung, geltungsbereich",
    about="about, files, file, betrifft, dateien",
    label="label, bezeichnung",
)
_VALUES = _index(
    accepted="accepted, angenommen, akzeptiert, beschlossen",
    proposed="proposed, vorgeschlagen, vorschlag",
    project="project, projekt",
    task="task, aufgabe",
)
_NOTHING = _index(
    nothing="none, none yet, none so far, n a, nothing, nil, empty, keine, keins, keiner, nichts, entfaellt, leer,"
)
# "None" may be followed by these words and still say only that the bucket is empty.
_AFTER_NONE = _index(
    filler="stated, specified, given, identified, noted, recorded, mentioned, known, imposed, made, found, raised, "
    "explicitly, explicit, currently, yet, so, far, for, now, at, in, by, from, the, this, user, time, moment, point, "
    "present, stage, session, conversation, task"
)
_ABSENCES = ("nothing", "constraint", "value", "stated", "specified", "given")
# In code these are values like any other.
_LITERALS = ("nil", "empty", "nothing", "leer")
_FIELDS_OF = {
    "decisions": ("why", "status", "scope", "alternatives", "supersedes", "about", "quote"),
    "evidence": ("source", "quote"),
    "constraints": ("scope", "supersedes", "quote"),
    "verbatim": ("label",),
    "discarded": ("why", "about"),
}
_FOLD = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "\u0308": "e"})
_LONGEST = 60


def _plain(words: str) -> str:
    """Letters and digits only, so that markup, emoji and letter case do not matter."""
    if len(words) > _LONGEST:
        return "?"
    return " ".join("".join(c if c.isalnum() else " " for c in words.lower().translate(_FOLD)).split())


def bucket_named(words: str) -> str | None:
    return _BUCKETS.get(_plain(words))


def bucket_within(words: str) -> str | None:
    """For a line that is certainly a heading: `Constraints & preferences`, `Immediate next steps`."""
    plain = _plain(words).split()
    if len(plain) > 5:
        return None
    for run in (plain[:2], plain[:1], plain[-2:], plain[-1:]):
        name = " ".join(run)
        if name in _BUCKETS and name not in ("next", "todo"):
            return _BUCKETS[name]
    return None


def field_named(words: str, bucket: str) -> str | None:
    field = _FIELDS.get(_plain(words))
    return field if field in _FIELDS_OF.get(bucket, ()) else None


def value_named(words: str) -> str | None:
    return _VALUES.get(_plain(words))


def means_nothing(words: str, bucket: str = "") -> bool:
    """Whether the words only say that `bucket` is empty: `None`, `None stated by the user.`, `No open questions yet`.

    `None of the tests may be skipped` does not, and nor does `No questions` under Constraints.
    """
    if "`" in words or not any(map(str.isalpha, words)):
        return not words.strip("-—– .")
    if len(words) > _LONGEST:
        return False
    plain = _plain(words)
    first, _, rest = plain.partition(" ")
    if bucket == "verbatim" and words.strip() in _LITERALS:
        return False
    if first in ("no", "keine") and rest:
        return _BUCKETS.get(rest.removesuffix(" yet").removeprefix("new ")) == bucket
    if first != "none":
        return plain in _NOTHING
    return _adds_nothing_to_none(words, rest, bucket)


def _adds_nothing_to_none(words: str, rest: str, bucket: str) -> bool:
    """`words` begin with "None", and `rest` is what follows, without markup."""
    if all(word in _AFTER_NONE for word in rest.split()):
        return True
    remark = words.strip("*_ .")[len("none") :].strip("*_ ")
    is_aside = remark.startswith(("—", "–")) or (remark.startswith("(") and remark.endswith(")"))
    if bucket in ("constraints", "verbatim"):  # here even an aside may be an order or a value: "None (never push)"
        return is_aside and any(word.rstrip("s") in _ABSENCES for word in rest.split())
    return is_aside
