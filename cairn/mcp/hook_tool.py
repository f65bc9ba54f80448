"""Claude Code's frequent hooks call the running server, which spares them a process.

The tool is not listed, so no model sees it. Its arguments are the payload's fields, each as a text.
"""

from __future__ import annotations

import os
import threading

from cairn.base import config, errors, i18n, paths
from cairn.base.plumbing import jsondata
from cairn.base.plumbing.jsondata import text_at
from cairn.base.process import relaunch
from cairn.hosts import hook
from cairn.mcp.request import Request
from cairn.mcp.updates import Program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json

_EVENTS = {"UserPromptSubmit": "prompt", "PostToolUse": "tool", "PostToolUseFailure": "tool", "Stop": "stop"}
_OBJECTS = ("tool_input", "context_window")


def start(request: Request, given: Json, program: Program) -> threading.Thread:
    """In a thread of its own, so that it waits for no tool call."""
    thread = threading.Thread(target=_answer, args=(request, given, program), daemon=True)
    thread.start()
    return thread


def _answer(request: Request, given: Json, program: Program) -> None:
    i18n.reset()
    event, output = _EVENTS.get(text_at(given, "hook_event_name"), ""), ""
    try:
        if event and not _is_over(event):
            run = _in_new_process if program.was_seen_to_change() else hook.answer
            output = run(event, _payload(given))
    except Exception as error:
        if config.Settings()["enabled"]:
            errors.log(event, error)
    request.answer({"content": [{"type": "text", "text": output}]})
    program.look_now_and_then()


def _is_over(event: str) -> bool:
    """As the launcher decides it. Claude Code keeps an uninstalled plugin's files, and marks them."""
    is_orphaned = os.path.exists(os.path.join(relaunch.plugin_root(), ".orphaned_at"))
    is_removed = is_orphaned and not os.path.isdir(os.path.dirname(paths.UNKNOWN_HOST()))
    return is_removed or not os.path.isdir(relaunch.PACKAGE) or (event == "tool" and config.is_switched_off())


def _payload(given: Json) -> Json:
    payload = {name: value for name, value in given.items() if value and name not in ("stdout", "stderr")}
    payload.update({name: jsondata.load_any(text_at(given, name)) for name in _OBJECTS if name in payload})
    if given["hook_event_name"] == "PostToolUse":
        payload["tool_response"] = {stream: text_at(given, stream) for stream in ("stdout", "stderr")}
    return payload


def _in_new_process(event: str, payload: Json) -> str:
    """After an update, this one would mix two versions."""
    import subprocess

    command, sent = relaunch.command("hook", event), jsondata.dumps(payload).encode()
    return subprocess.run(command, input=sent, capture_output=True, timeout=hook.TIME_LIMIT).stdout.decode()
