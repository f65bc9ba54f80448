"""What differs between the protocol's revisions.

Up to 2025-11-25 a client introduces itself once, in `initialize`. From 2026-07-28 each request does, in its `_meta`.
"""

from __future__ import annotations

from cairn import __version__
from cairn.base.plumbing.jsondata import dig
from cairn.mcp import catalogue
from cairn.mcp.transport import INVALID_PARAMS, UNSUPPORTED_VERSION, ProtocolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

STATELESS = "2026-07-28"
WITH_BATCHES = "2025-03-26"
WITH_HANDSHAKE = ("2025-11-25", "2025-06-18", WITH_BATCHES, "2024-11-05")
SUPPORTED = (STATELESS, *WITH_HANDSHAKE)

# Settings decide which tools are listed, and in which language the instructions are.
NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}

_PREFIX = "io.modelcontextprotocol/"
_SERVER = {"name": "cairn", "version": __version__}
# Declaring the second makes Codex send the session's folder with each call.
_CAPABILITIES: Json = {"tools": {}, "experimental": {"codex/sandbox-state-meta": {}}}


def stateless_greeting(params: Json) -> Json | None:
    """What a stateless request says of its client, in the shape that `initialize` has. None for any other request."""
    version = dig(params, "_meta", _PREFIX + "protocolVersion")
    if version is None or version in WITH_HANDSHAKE:
        return None
    if not isinstance(version, str):
        raise ProtocolError(INVALID_PARAMS, f"{_PREFIX}protocolVersion is a string")
    if version != STATELESS:
        choices = {"supported": list(SUPPORTED), "requested": version}
        raise ProtocolError(UNSUPPORTED_VERSION, "Unsupported protocol version", choices)
    capabilities = dig(params, "_meta", _PREFIX + "clientCapabilities")
    if not isinstance(capabilities, dict):
        raise ProtocolError(INVALID_PARAMS, f"_meta needs {_PREFIX}clientCapabilities")
    return {"clientInfo": dig(params, "_meta", _PREFIX + "clientInfo"), "capabilities": capabilities}


def stateless_result(result: Json) -> Json:
    return {"resultType": "complete", **result, "_meta": {_PREFIX + "serverInfo": _SERVER}}


def discovery() -> Json:
    return {
        "supportedVersions": list(SUPPORTED),
        "capabilities": _CAPABILITIES,
        "instructions": catalogue.instructions(),
        **NOT_CACHED,
    }


def handshake(greeting: Json) -> Json:
    version = greeting.get("protocolVersion")
    if version not in WITH_HANDSHAKE:
        version = WITH_HANDSHAKE[0]
    return {
        "protocolVersion": version,
        "capabilities": _CAPABILITIES,
        "serverInfo": _SERVER,
        "instructions": catalogue.instructions(),
    }
