"""Reads a brief that somebody hands over on purpose: Markdown, JSON or YAML. An invalid one is refused."""

from __future__ import annotations

import json
import re
from typing import Any, NoReturn

from cairn.base import secrets
from cairn.base.brief import (
    KINDS,
    MAX_BYTES,
    MAX_ITEMS,
    Brief,
    lines,
    markdown,
    own_output,
    render,
    schema,
    summary,
    text_key,
)
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing.text import clip, size
from cairn.base.process import packages

MAX_DEPTH = 8
MAX_NODES = 10 * MAX_ITEMS
_JSON_START = re.compile(r'\s*(?:\{|\[\s*[\[\]{"\d])')
_YAML_KEY = re.compile(rf"^[\"']?({'|'.join(KINDS)})[\"']?:[ \t]*(?:$|[\[&*#])", re.MULTILINE)
_FENCED_DOCUMENT = re.compile(r"`{3,4}(?P<language>json|ya?ml)\n(?P<body>.*)\n`{3,4}", re.DOTALL | re.IGNORECASE)
_NOT_YAML = re.compile(r"^```|<cairn-brief>", re.MULTILINE)


def read(source: object, file_name: str = "") -> Brief:
    """`source` is text, or the JSON form already parsed. The result is redacted."""
    if not isinstance(source, str):
        return _from_document(source)
    if size(source) > MAX_BYTES:
        _too_large()
    text = lines.normalise(source)
    suffix = file_name.lower().rpartition(".")[2]
    if not text.strip():
        raise CairnError(tr("The brief is empty."))
    if fenced := _FENCED_DOCUMENT.fullmatch(text.strip()):  # pasted from a chat
        text = fenced["body"]
        suffix = fenced["language"].lower()
    if suffix == "json" or _JSON_START.match(text):
        try:
            return _from_document(json.loads(text))
        except RecursionError:
            _too_large()
        except ValueError as error:
            raise CairnError(tr("The brief is not valid JSON: {error}", error=error)) from None
    if _is_yaml(text, suffix):
        return _from_document(_load_yaml(text))
    text = own_output.strip(text)
    if not text.strip():
        raise CairnError(tr("The brief only repeats Cairn's own output, so nothing was stored."))
    return _from_markdown(secrets.redact(text))


def extend(brief: Brief, bucket: str, items: list[dict[str, Any]]) -> None:
    """Adds items that came beside the brief."""
    _check_extent({bucket: items})
    for number, item in enumerate(items, 1):
        if not item[text_key(bucket)].strip():
            refuse([f"{bucket}, {tr('item {n}', n=number)}: {tr('the text is empty')}"])
    brief.buckets[bucket] += [_object_form(bucket, item) for item in secrets.redact_all(items)]


def refuse(problems: list[str]) -> NoReturn:
    raise CairnError(secrets.redact(tr("The brief is invalid: {problems}", problems="; ".join(problems))))


def _is_yaml(text: str, suffix: str) -> bool:
    if suffix in ("yaml", "yml"):
        return True
    if suffix in ("md", "markdown"):
        return False
    return len(set(_YAML_KEY.findall(text))) >= 2 and not _NOT_YAML.search(text)


def _from_markdown(text: str) -> Brief:
    in_prose = (line.text for line in lines.scan(text.split("\n")) if line.code is None)
    tagged = summary.extract(text) if any(summary.tagged_blocks(line) for line in in_prose) else None
    brief = tagged if tagged and tagged.form == "brief" else markdown.parse(text)
    if brief.is_over_limit or (tagged and tagged.is_over_limit):
        _too_large()
    if problems := schema.problems(brief.buckets):
        refuse(problems)
    return brief


def _from_document(document: Any) -> Brief:
    _check_extent(document)
    document = _without_case(document)
    problems = schema.problems(document)
    if problems is None:
        _needs_package("jsonschema")
    if problems:
        refuse(problems)
    document = secrets.redact_all(document)
    buckets = {bucket: [_object_form(bucket, item) for item in document[bucket]] for bucket in KINDS}
    brief = Brief(render.markdown(buckets, title := " ".join(document.get("title", "").split())), buckets)
    brief.title = title
    return brief


def _without_case(value: Any, key: str = "") -> Any:
    """Keys and fixed choices mean the same in any letter case."""
    if isinstance(value, dict):
        folded = {str(name).lower().replace(" ", "_"): item for name, item in value.items()}
        items = folded if len(folded) == len(value) else value  # merging two spellings would lose one
        return {name: _without_case(item, name) for name, item in items.items()}
    if isinstance(value, list):
        return [_without_case(item) for item in value]
    if isinstance(value, str) and key in ("status", "scope", "type"):
        return value.strip().lower()
    return value


def _object_form(bucket: str, item: Any) -> dict[str, Any]:
    if isinstance(item, str):
        return {text_key(bucket): item}
    listed = {name: [item[name]] for name in ("supersedes", "alternatives", "about") if isinstance(item.get(name), str)}
    return {**item, **{name: list(filter(None, value)) for name, value in listed.items()}}


def _check_extent(document: object) -> None:
    """A value is counted each time that it occurs, so that YAML aliases cannot multiply a small file."""
    waiting = [(document, 0)]
    nodes = 0
    characters = 0
    while waiting:
        value, depth = waiting.pop()
        if isinstance(value, dict):
            value = list(value.values())
        if isinstance(value, list):
            nodes += len(value)
            waiting += [(item, depth + 1) for item in value]
        elif isinstance(value, str):
            characters += len(value)
        if depth > MAX_DEPTH or nodes > MAX_NODES or characters > MAX_BYTES:
            _too_large()
    if _item_count(document) > MAX_ITEMS:
        _too_large()


def _item_count(document: object) -> int:
    if not isinstance(document, dict):
        return 0
    return sum(len(bucket) for bucket in document.values() if isinstance(bucket, list))


def _load_yaml(text: str) -> object:
    yaml = packages.load("yaml")
    if yaml is None:
        _needs_package("pyyaml")
    # The base loader keeps every scalar a string, so `0755`, `no` and `1.10` survive.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for count, event in enumerate(yaml.parse(text, Loader=loader)):  # building a deep one overflows the C stack
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH or count > 2 * MAX_NODES:
                _too_large()
        document = yaml.load(text, Loader=loader)
    except (yaml.YAMLError, UnicodeError) as error:
        raise CairnError(
            tr("The brief is not valid YAML: {error}", error=clip(secrets.redact(str(error)), 300))
        ) from None
    if not isinstance(document, dict):
        return document
    return {key: [] if key in KINDS and value in ("", "~", "null") else value for key, value in document.items()}


def _needs_package(name: str) -> NoReturn:
    raise CairnError(
        tr(
            "A JSON or YAML brief needs the {name} package. Run `cairn install` (in Claude Code, /cairn:setup), "
            "or write the brief in Markdown.",
            name=name,
        )
    )


def _too_large() -> NoReturn:
    raise CairnError(
        tr(
            "The brief is too large: the limits are {mb} MB, {items} items and {depth} levels of nesting, "
            "with YAML aliases expanded.",
            mb=MAX_BYTES >> 20,
            items=MAX_ITEMS,
            depth=MAX_DEPTH,
        )
    )
