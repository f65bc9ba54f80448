"""What remains of a project's rows when one session is forgotten: only words that another session wrote itself."""

from __future__ import annotations

from cairn.base.brief import KINDS, markdown, text_key
from cairn.base.plumbing import jsondata
from cairn.base.plumbing.text import squeeze
from cairn.stores.ledger.entry import Origin
from cairn.stores.ledger.fold import CLOSING_MARKS, Row

ERASED = "\0"  # given to single rows as their session, so that `without_session` takes just those
_BUCKETS = {kind: bucket for bucket, kind in KINDS.items()}
# Fixed choices and ids.
_IMPERSONAL = ("scope", "status", "type", "check", "supersedes", "lifts")
_COMPARED = ("quote", "source")  # an item without an id restates an entry only if it repeats these too


def without_session(session: str, rows: list[Row]) -> list[Row]:
    """What another session restated in words becomes that one's. What this one closed stays closed, anonymously."""
    briefs = _Briefs(rows, session)
    its_own = _entries_of(session, rows)
    ids_by_text = {row.text: row.id for row in its_own.values()}
    remaining = []
    for row in rows:
        if row.origin.session == session:
            if row.kind in CLOSING_MARKS and row.target not in its_own:
                _anonymise(row)
                remaining.append(row)
        elif row.target not in its_own:
            _drop_borrowed_text(row, ids_by_text, briefs)
            remaining.append(row)
        elif row.kind == "restate" and (entry := _as_restated(its_own[row.target], row, briefs)):
            del its_own[row.target]
            remaining += [entry, row]
    return remaining


def _entries_of(session: str, rows: list[Row]) -> dict[str, Row]:
    return {row.id: row for row in rows if row.origin.session == session and not row.target}


def _anonymise(mark: Row) -> None:
    mark.origin = Origin("", "", "", "", mark.origin.ts)
    mark.brief = ""
    mark.data = {}


def _drop_borrowed_text(row: Row, ids_by_text: dict[str, str], briefs: _Briefs) -> None:
    """A bare id under Discarded was stored with the text of the entry that it ended. It becomes the id again."""
    if row.kind == "discarded" and row.text in ids_by_text and not briefs.says(row.brief, row.text):
        row.text = ids_by_text[row.text]


class _Briefs:
    """What the other sessions' briefs say."""

    def __init__(self, rows: list[Row], session: str) -> None:
        self._texts = {row.id: row.text for row in rows if row.kind == "brief" and row.origin.session != session}
        self._wordings: dict[str, dict[tuple[str, str], str]] = {}
        self._squeezed: dict[str, str] = {}

    def says(self, brief: str, text: str) -> bool:
        if brief not in self._squeezed:
            self._squeezed[brief] = squeeze(self._texts.get(brief, ""))
        return squeeze(text).rstrip(".") in self._squeezed[brief]

    def wordings(self, brief: str) -> dict[tuple[str, str], str]:
        """The text of each item that begins with an id, by bucket and id."""
        if brief not in self._wordings:
            buckets = markdown.parse(self._texts.get(brief, "")).buckets
            self._wordings[brief] = {
                (bucket, item["id"]): item[text_key(bucket)]
                for bucket, items in buckets.items()
                for item in items
                if "id" in item
            }
        return self._wordings[brief]


def _as_restated(entry: Row, mark: Row, briefs: _Briefs) -> Row | None:
    """The entry as the restating session wrote it, or None if that gave only the id."""
    wording = briefs.wordings(mark.brief).get((_BUCKETS.get(entry.kind, ""), entry.id))
    text = entry.text
    repeated = _COMPARED if wording is None else ()
    if wording is not None and not briefs.says(mark.brief, text):
        is_remark = wording.startswith("(") and wording.endswith(")")  # such as "(unchanged)"
        if wording == entry.id or is_remark:
            return None
        text = wording
    data = {}
    for name, value in entry.data.items():
        is_said = all(briefs.says(mark.brief, words) for words in jsondata.strings_in(value))
        if is_said or name in _IMPERSONAL or name in repeated:
            data[name] = value
    restated = Row(entry.kind, mark.origin, text=text, data=data, brief=mark.brief)
    restated.id = entry.id
    return restated
