"""Parses the arguments, runs the command, and turns failures into messages and exit codes."""

from __future__ import annotations

import argparse
import os
import sys

from cairn import __version__
from cairn.base import errors
from cairn.base.i18n import tr
from cairn.cli import background, output
from cairn.cli.commands import COMMANDS, example_of


def run(arguments: list[str]) -> int:
    if len(arguments) == 1 and arguments[0] in background.JOBS:
        errors.attempt(arguments[0].lstrip("-"), background.JOBS[arguments[0]])
        return 0
    status = _run(arguments)
    for notice in errors.take_notices():
        output.warn(notice)
    return status


def _run(arguments: list[str]) -> int:
    arguments = [_decoded(argument) for argument in arguments]
    try:
        return _run_command(arguments)
    except SystemExit as usage:
        sys.stdout.flush()
        return usage.code if isinstance(usage.code, int) else 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 0  # the reader, such as `head`, has what it wanted
    except errors.CairnError as error:
        output.warn(str(error))
    except OSError as error:
        output.warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        errors.log(arguments[0] if arguments else "cairn", error)
        output.warn(
            tr("Unexpected {kind}. The details are in {log}.", kind=type(error).__name__, log=errors.log_path())
        )
    return 1


def _run_command(arguments: list[str]) -> int:
    if not arguments:
        from cairn.cli.handlers import standing

        standing.show()
        return 0
    if arguments[0] in ("-h", "--help"):
        arguments = ["help", *arguments[1:]]
    if arguments[0] == "help" and len(arguments) == 2 and arguments[1].lower() in COMMANDS:
        arguments = [arguments[1].lower(), "--help"]
    if arguments[0] == "--version":
        output.show(f"cairn {__version__}")
        return 0
    if arguments[0] not in COMMANDS:
        from cairn.cli import manual

        output.warn(manual.no_such_command(arguments[0]))
        return 2
    name = arguments[0]
    options = _parse(name, arguments[1:])
    if name == "help":
        from cairn.cli import manual

        return manual.show(options)
    load = COMMANDS[name].load
    assert load, "main runs this command itself"
    handler = load()[name]
    try:
        return handler(options) or 0
    except argparse.ArgumentError as misuse:
        parser_of(name).error(str(misuse))


def _parse(name: str, arguments: list[str]) -> argparse.Namespace:
    """Users' text may begin with a dash: a flag's value is taken as it comes, and so is a query's word."""
    flags = {flag: details for flag, details in COMMANDS[name].arguments if flag.startswith("--")}
    known: list[str] = []
    words: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            words += rest
        elif argument in flags and flags[argument].get("action") != "store_true":
            value = next(rest, None)
            if value is None or value in flags:
                known.append(argument)  # argparse will say that its value is missing
            else:
                known.append(f"{argument}={value}")
        elif name == "search" and argument.partition("=")[0] not in (*flags, "-h", "--help"):
            words.append(argument)
            if _looks_like_a_flag(argument):
                output.warn(tr("search has no option {word}, so it is taken as a word of the query.", word=argument))
        else:
            known.append(argument)
    if words:
        known += ["--", *words]
    return parser_of(name).parse_args(known)


def _looks_like_a_flag(argument: str) -> bool:
    return argument.startswith("--") and argument[2:3].isalpha() and " " not in argument


def _decoded(argument: str) -> str:
    """Under a locale that is not UTF-8, Python hands over other characters' bytes as escapes. A path needs those."""
    if argument.isascii() or os.path.lexists(os.path.dirname(argument) or argument):
        return argument
    return os.fsencode(argument).decode("utf-8", "replace")


def _formatter(prog: str) -> argparse.HelpFormatter:
    return argparse.HelpFormatter(prog, width=100)  # asking for the terminal's width imports shutil


def parser_of(name: str) -> argparse.ArgumentParser:
    """Only the command that is called gets a parser. Flags cannot be abbreviated, so new ones break nobody."""
    command = COMMANDS[name]
    parser = argparse.ArgumentParser(
        f"cairn {name}",
        description=command.summary,
        epilog=f"example: {example_of(name)}",
        formatter_class=_formatter,
        allow_abbrev=False,
    )
    for flag, details in command.arguments:
        parser.add_argument(flag, **details)
    return parser
