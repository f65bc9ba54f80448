"""The API endpoints that the user has set up."""

from __future__ import annotations

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from cairn.base import config, secrets
from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.extras.condense.writers.providers import PROVIDERS

_PREFIX = "CAIRN_ENDPOINT_"


class Endpoint(NamedTuple):
    name: str
    provider: str
    url: str
    key_variable: str
    model: str  # empty for the session's own
    in_config: bool

    def key(self) -> str:
        """Empty for a server that needs none. Codex passes on only CAIRN_API_KEY, so the config falls back to it."""
        names = [self.key_variable, "CAIRN_API_KEY" if self.in_config else ""]
        key = next((value for name in names if (value := os.environ.get(name, "").strip())), "")
        if (self.key_variable and not key) or not (key.isascii() and key.isprintable()):
            raise CairnError(tr("Put the endpoint's key in {variables}.", variables=" / ".join(filter(None, names))))
        return key


def in_config(settings: config.Settings) -> dict[str, object]:
    stored = settings.file.get("endpoints")
    return {name.lower(): text for name, text in stored.items()} if isinstance(stored, dict) else {}


def specifications(settings: config.Settings) -> dict[str, tuple[object, bool]]:
    """By name, each with whether it is from the config. A variable overrides the config's of the same name."""
    found = {name: (text, True) for name, text in in_config(settings).items()}
    found.update({k[len(_PREFIX) :].lower(): (v, False) for k, v in os.environ.items() if k.startswith(_PREFIX) and v})
    return found


def parse(name: str, specification: object, stored: bool) -> Endpoint:
    """No complaint repeats the text, in case somebody put the key itself there."""
    fields = [field.strip() for field in str(specification).split("|")]
    if not 2 <= len(fields) <= 4 or fields[0].lower() not in PROVIDERS:
        raise CairnError(
            tr(
                "The endpoint {name} must read provider|baseUrl|apiKeyEnv|model, with one of {providers}.",
                name=name,
                providers=", ".join(PROVIDERS),
            )
        )
    provider, url, variable, model = [*fields, "", ""][:4]
    provider = provider.lower()
    url = url or PROVIDERS[provider].default_url
    if not _is_plain_address(url):
        raise CairnError(tr("The endpoint {name} needs an http(s) address without credentials or a query.", name=name))
    if variable and _may_be_a_key(variable):
        raise CairnError(tr("The endpoint {name} must name the variable that holds its key, not the key.", name=name))
    return Endpoint(name, provider, url.rstrip("/"), variable, model, stored)


def _is_plain_address(url: str) -> bool:
    if not url.isascii() or any(character in url for character in "?# "):
        return False
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and port != 0 and "@" not in parts.netloc


def _may_be_a_key(variable: str) -> bool:
    if not variable.isidentifier() or secrets.find(variable):
        return True
    return len(variable) > 24 and not variable.isupper()
