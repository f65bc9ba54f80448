"""What Codex's shell tools answer. Each generation of them words it differently."""

from __future__ import annotations

from cairn.base.plumbing.jsondata import dig, load_any, objects_at, text_at
from cairn.base.plumbing.records import record
from cairn.base.plumbing.text import number_after, word_after


@record
class CommandResult:
    """With neither an exit code nor a process, and not `stopped`, the command was never run."""

    output: str = ""
    exit_code: int | None = None
    process: str = ""  # its id, while it is still running
    stopped: bool = False


def parts_of(output: object) -> list[str]:
    return [output] if isinstance(output, str) else [text_at(part, "text") for part in objects_at(output)]


def of_call(text: str) -> CommandResult:
    if text.startswith('{"output"'):
        answer = load_any(text)
        return CommandResult(text_at(answer, "output"), exit_code_in(dig(answer, "metadata")))
    if text.startswith("aborted"):
        return CommandResult(stopped=True)
    if text.startswith(("exec_command failed", "failed in sandbox")):  # the sandbox denied something midway
        return CommandResult(text.replace("\\n", "\n").replace('text: "', "\n"), number_after("exit_code:", text))
    heading, _, output = text.partition("\nOutput:\n")
    heading = heading[-300:]  # it may begin with the command
    if "Process running" in heading:
        return CommandResult(output, process=word_after("with session ID", heading))
    return CommandResult(
        output, number_after("exited with code" if "exited with code" in heading else "Exit code:", heading)
    )


def printed_by_script(parts: list[str]) -> list[CommandResult]:
    """The results that a script of code mode has printed whole."""
    found = []
    for part in parts:
        printed = load_any(part) if part.startswith(("{", "[")) else None
        for each in printed if isinstance(printed, list) else [printed]:
            code, process = exit_code_in(each), dig(each, "session_id")
            if code is not None:
                found.append(CommandResult(text_at(each, "output"), code))
            elif type(process) is int:
                found.append(CommandResult(text_at(each, "output"), process=str(process)))
    return found


def exit_code_in(value: object) -> int | None:
    code = dig(value, "exit_code")
    return code if type(code) is int and abs(code) < 1 << 40 else None
