"""Parses the arguments, runs the command, and turns failures into messages and exit codes."""

from __future__ import annotations

import argparse
import os
import sys

from cairn import __version__, errors
from cairn.cli import output
from cairn.cli.commands import COMMANDS, example_of
from cairn.i18n import tr


def run(arguments: list[str]) -> int:
    if arguments == ["--repair-ledger"]:  # started by a hook; nobody reads its output, so it takes no notices
        from cairn.manage import ledger_repair

        errors.attempt("ledger", ledger_repair.run)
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
        errors.log(arguments[0], error)
        output.warn(
            tr("Unexpected {kind}. The details are in {log}.", kind=type(error).__name__, log=errors.log_path())
        )
    return 1


def _run_command(arguments: list[str]) -> int:
    if not arguments or arguments[0] in ("-h", "--help"):
        from cairn.cli import overview

        overview.show()
        return 0
    if arguments[0] not in COMMANDS:
        _main_parser().parse_args(arguments)
    name = arguments[0]
    options = _parse(name, arguments[1:])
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


def _main_parser() -> argparse.ArgumentParser:
    """Prints the version, or says that there is no such command."""
    parser = argparse.ArgumentParser("cairn", formatter_class=_formatter)
    parser.add_argument("--version", action="version", version=f"cairn {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND")
    return parser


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
