"""Parses the arguments, runs the command, and turns failures into messages and exit codes."""

from __future__ import annotations

import argparse
import os
import sys

from cairn import __version__, errors
from cairn.cli.commands import COMMANDS
from cairn.i18n import tr
from cairn.support import streams

# Python ships no translation of argparse, and looking for one costs a tenth of a search.
vars(argparse)["_"] = lambda message: message


def run(arguments: list[str]) -> int:
    if arguments == ["--repair-ledger"]:  # started by a hook; nobody reads its output, so it takes no notices
        from cairn.manage import ledger_repair

        errors.attempt("ledger", ledger_repair.run)
        return 0
    status = _run(arguments)
    for notice in errors.take_notices():
        streams.warn(notice)
    return status


def _run(arguments: list[str]) -> int:
    # Under a locale that is not UTF-8, Python hands over the bytes of other characters as escapes.
    arguments = [os.fsencode(a).decode("utf-8", "replace") if not _names_a_file(a) else a for a in arguments]
    try:
        if not arguments or arguments[0] not in COMMANDS:
            overview().parse_args(arguments or ["--help"])
        options = _parse(arguments[0], arguments[1:])
        module, _, function = COMMANDS[arguments[0]].handler.partition(".")
        return getattr(__import__(f"cairn.cli.{module}", fromlist=[function]), function)(options) or 0
    except SystemExit as usage:
        sys.stdout.flush()
        return usage.code if isinstance(usage.code, int) else 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 0  # the reader, such as `head`, has what it wanted
    except errors.CairnError as error:
        streams.warn(str(error))
    except OSError as error:
        streams.warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        errors.log(arguments[0], error)
        streams.warn(
            tr("Unexpected {kind}. The details are in {log}.", kind=type(error).__name__, log=errors.log_path())
        )
    return 1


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
            known += [argument] if value is None or value in flags else [f"{argument}={value}"]
        elif name == "search" and argument.partition("=")[0] not in (*flags, "-h", "--help"):
            words.append(argument)
        else:
            known.append(argument)
    return parser_of(name).parse_args([*known, "--", *words] if words else known)


def _names_a_file(argument: str) -> bool:
    return argument.isascii() or os.path.lexists(os.path.dirname(argument) or argument)


def _formatter(prog: str) -> argparse.HelpFormatter:
    return argparse.HelpFormatter(prog, width=100)  # asking for the terminal's width imports shutil


def overview() -> argparse.ArgumentParser:
    description = "Keeps a coding session's decisions, constraints and exact values when its context is compacted."
    parser = argparse.ArgumentParser("cairn", description=description, formatter_class=_formatter)
    parser.add_argument("--version", action="version", version=f"cairn {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        commands.add_parser(name, help=command.summary)
    return parser


def parser_of(name: str) -> argparse.ArgumentParser:
    """Only the command that is called gets a parser. Flags cannot be abbreviated, so new ones break nobody."""
    command = COMMANDS[name]
    parser = argparse.ArgumentParser(
        f"cairn {name}", description=command.summary, formatter_class=_formatter, allow_abbrev=False
    )
    for flag, details in command.arguments:
        parser.add_argument(flag, **details)
    return parser
