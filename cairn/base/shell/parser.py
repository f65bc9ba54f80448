"""Finds the simple commands in a POSIX shell or bash script, without running or expanding anything.

It accepts any text: what a shell would reject is read as far as it makes sense.
"""

from __future__ import annotations

from cairn.base.plumbing.records import record

_BLANKS = " \t\r"
_WORD_ENDS = frozenset(" \t\r\n;&|<>()")
_SPECIAL = _WORD_ENDS | frozenset("\\'\"`$")
_SEPARATORS = ("&&", "||", "|&", ";;&", ";;", ";&", ";", "|", "&", "\n")
_REDIRECTIONS = ("<<<", "<<-", "<<", "&>>", "&>", ">>", ">|", ">&", "<&", "<>", ">", "<")
_OPENERS = ("if", "while", "until", "for", "select", "case", "{")
_CLOSERS = ("fi", "done", "esac", "}")
_LINKS = ("then", "elif", "else", "do", "!")
_MAX_NESTING = 30


@record
class Redirection:
    operator: str
    target: str
    text: str = ""  # of a here-document or a here-string
    expands: bool = False  # whether it is a here-document whose substitutions run


@record
class Simple:
    """A program with its arguments. Words are without their quotes; expansions in them stay as written."""

    words: list[str]
    assignments: list[str]  # those before the program
    redirections: list[Redirection]
    source: str = ""  # as written, from the first word or assignment to the last
    joined_by: str = ""  # the operator before it: "&&", "||", "|", "&", ";", or nothing at a list's start
    enclosed: bool = False  # in a loop, a condition, a group or a substitution, so it may not stand alone
    subshell: tuple[int, ...] = ()  # where each subshell around it begins; a `cd` ends with its subshell
    cmdlet: list[str] | None = None  # as PowerShell has it, where `words` are the POSIX command that does the same
    is_substituted: bool = False  # in `$(...)` or backticks, and so part of another command's word
    loop: dict[str, list[str]] | None = None  # for the first command of a `for`, the variable with its values


def parse(script: str) -> list[Simple]:
    """In the order in which they would run: a substitution comes before the command that it stands in."""
    parser = _Parser(script, ())
    parser.read_list()
    return parser.found


def substitutions(document: str) -> list[str]:
    """The scripts in `$(...)` and in backticks that a here-document holds."""
    return _Parser(document, ()).read_substitutions()


class _Parser:
    def __init__(self, text: str, subshell: tuple[int, ...]) -> None:
        self._text, self._place = text, 0
        self._subshell = subshell
        self._compounds: list[str] = []  # the keywords that are open
        self._documents: list[Redirection] = []  # the here-documents that begin on the next line
        self._loop: dict[str, list[str]] | None = None
        self.found: list[Simple] = []

    def read_list(self, *, in_parentheses: bool = False) -> None:
        joined_by = ""
        while self._skip_blanks():
            if self._accept(")"):
                if in_parentheses:
                    return
            elif separator := self._separator():
                joined_by = self._after_separator(separator, joined_by)
            elif self._accept("(("):
                self._skip_balanced("(", ")", depth=2)
            elif self._accept("("):
                self._read_subshell()
            elif not self._read_keyword():
                self._read_simple(joined_by)
                joined_by = ""

    def read_substitutions(self) -> list[str]:
        scripts = []
        while self._place < len(self._text):
            if self._at("`", "$(") and not self._at("$(("):
                scripts.append(self._read_expansion().removeprefix("$")[1:-1])
            else:
                self._place += 2 if self._at("\\") else 1
        return scripts

    def _separator(self) -> str:
        return "" if self._at("&>") else self._accept_one_of(_SEPARATORS)

    def _after_separator(self, separator: str, joined_by: str) -> str:
        """Returns what joins the next command to the last."""
        if separator == "\n":
            self._read_documents()
            return joined_by or ";"
        if separator in (";;", ";&", ";;&"):
            self._skip_case_pattern()
            return ";"
        return "|" if separator == "|&" else separator

    def _read_subshell(self) -> None:
        if len(self._subshell) >= _MAX_NESTING:
            self._skip_balanced("(", ")")
            return
        outer = self._subshell, self._compounds
        self._subshell, self._compounds = (*self._subshell, self._place), []
        self.read_list(in_parentheses=True)
        self._subshell, self._compounds = outer

    def _read_keyword(self) -> bool:
        word = self._plain_word()
        if word not in (*_OPENERS, *_CLOSERS, *_LINKS, "[[", "function"):
            return False
        self._place += len(word)
        if word in _OPENERS:
            self._compounds.append(word)
        elif word in _CLOSERS:
            del self._compounds[-1:]
        if word in ("for", "select"):
            self._read_loop_header()
        elif word == "case":
            self._skip_words_until("in")
            self._skip_case_pattern()
        elif word == "[[":
            self._skip_words_until("]]")
        elif word == "function" and self._skip_blanks():
            self._read_word()
        return True

    def _plain_word(self) -> str:
        """The next word, if it is short enough to be a keyword."""
        ahead = self._text[self._place : self._place + 9]
        end = next((place for place, character in enumerate(ahead) if character in _WORD_ENDS), len(ahead))
        return ahead[:end]

    def _read_loop_header(self) -> None:
        words = []
        while self._skip_blanks() and self._text[self._place] not in _WORD_ENDS and self._plain_word() != "do":
            words.append(self._read_word())
        if words:
            self._loop = {**(self._loop or {}), words[0]: words[2:]}

    def _skip_words_until(self, last: str) -> None:
        while self._skip_blanks():
            if self._text[self._place] in _WORD_ENDS:
                self._place += 1
            elif self._read_word() == last:
                return

    def _skip_case_pattern(self) -> None:
        while self._skip_blanks() and self._plain_word() != "esac" and not self._accept(")"):
            if self._text[self._place] in _WORD_ENDS:
                self._place += 1
            else:
                self._read_word()

    def _read_simple(self, joined_by: str) -> None:
        command = Simple([], [], [], joined_by=joined_by, subshell=self._subshell)
        command.enclosed = bool(self._compounds or self._subshell)
        command.loop, self._loop = self._loop, None
        start = end = self._place
        while self._skip_blanks():
            if self._read_redirection(command):
                continue
            if self._text[self._place] in _WORD_ENDS and not self._at("<(", ">("):
                break
            self._read_argument(command)
            end = self._place
        if len(command.words) == 1 and self._accept("()"):
            return  # a function is defined, and its body follows
        command.source = self._text[start:end]
        self.found.append(command)

    def _read_argument(self, command: Simple) -> None:
        start = self._place
        word = self._read_word()
        name, equals, _ = self._text[start : self._place].partition("=")
        is_assignment = equals and name.removesuffix("+").partition("[")[0].isidentifier()
        if is_assignment and word.endswith("=") and self._accept("("):  # an array
            self._skip_balanced("(", ")")
        if is_assignment and not command.words:
            command.assignments.append(word)
        else:
            command.words.append(word)

    def _read_redirection(self, command: Simple) -> bool:
        start = self._place
        while self._text[self._place : self._place + 1].isdigit() and self._place < start + 3:
            self._place += 1
        operator = "" if self._at("<(", ">(") else self._accept_one_of(_REDIRECTIONS)
        if not operator:
            self._place = start
            return False
        has_target, start = self._skip_blanks(), self._place
        redirection = Redirection(operator, self._read_word() if has_target else "")
        if operator in ("<<", "<<-"):
            redirection.expands = self._text[start : self._place] == redirection.target  # it has no quotes
            self._documents.append(redirection)
        elif operator == "<<<":
            redirection.text = redirection.target
        command.redirections.append(redirection)
        return True

    def _read_word(self) -> str:
        text, parts = self._text, []
        while self._place < len(text):
            start = self._place
            if text[start] not in _SPECIAL:
                while self._place < len(text) and text[self._place] not in _SPECIAL:
                    self._place += 1
                parts.append(text[start : self._place])
            elif self._accept("<(") or self._accept(">("):
                self._read_subshell()
                parts.append(text[start : self._place])
            elif text[start] in _WORD_ENDS:
                break
            else:
                parts.append(self._read_quoted_or_expanded())
        return "".join(parts)

    def _read_quoted_or_expanded(self) -> str:
        if self._accept("\\"):
            self._place += 1
            return self._text[self._place - 1 : self._place].replace("\n", "")
        if self._accept("'"):
            return self._read_up_to("'", escapes=False)
        if self._accept("$'"):
            return self._read_up_to("'", escapes=True)
        if self._accept('"') or self._accept('$"'):
            return self._read_double_quoted()
        return self._read_expansion()

    def _read_double_quoted(self) -> str:
        text, parts = self._text, []
        while self._place < len(text) and not self._accept('"'):
            character = text[self._place]
            if character in "$`":
                parts.append(self._read_expansion())
                continue
            if character == "\\" and text[self._place + 1 : self._place + 2] in ('"', "\\", "$", "`", "\n"):
                self._place += 1
                character = text[self._place].replace("\n", "")
            parts.append(character)
            self._place += 1
        return "".join(parts)

    def _read_expansion(self) -> str:
        start, known = self._place, len(self.found)
        if self._accept("`"):
            inner = _Parser(self._read_up_to("`", escapes=True), (*self._subshell, start))
            inner.read_list()
            self.found += inner.found
        elif self._accept("$(("):
            self._skip_balanced("(", ")", depth=2)
        elif self._accept("$("):
            self._read_subshell()
        elif self._accept("${"):
            self._skip_balanced("{", "}")
        else:
            self._place += 1
        for simple in self.found[known:]:
            simple.is_substituted = True
        return self._text[start : self._place]

    def _read_up_to(self, quote: str, *, escapes: bool) -> str:
        text, start = self._text, self._place
        while self._place < len(text) and text[self._place] != quote:
            self._place += 2 if escapes and text[self._place] == "\\" else 1
        self._place += 1
        return text[start : self._place - 1]

    def _skip_balanced(self, opener: str, closer: str, depth: int = 1) -> None:
        while depth and self._place < len(self._text):
            character = self._text[self._place]
            depth += (character == opener) - (character == closer)
            self._place += 1

    def _read_documents(self) -> None:
        text = self._text
        for document in self._documents:
            closing_word, start = document.target, self._place
            last = start
            while self._place < len(text):
                end = text.find("\n", self._place) + 1 or len(text)
                line = text[self._place : end].strip("\t\r\n")
                if self._subshell and line.startswith(closing_word + ")"):  # bash lets `$(` end on that line
                    self._place = text.index(")", self._place + len(closing_word))
                    break
                self._place = end
                if line == closing_word:
                    break
                last = end
            document.text = text[start:last]
        self._documents.clear()

    def _skip_blanks(self) -> bool:
        """With comments and continued lines. False at the text's end."""
        text = self._text
        while self._place < len(text):
            if text[self._place] in _BLANKS:
                self._place += 1
            elif text[self._place] == "#":
                end = text.find("\n", self._place)
                self._place = len(text) if end < 0 else end
            elif not self._accept("\\\n"):
                return True
        return False

    def _at(self, *tokens: str) -> bool:
        return self._text.startswith(tokens, self._place)

    def _accept(self, token: str) -> bool:
        if not self._text.startswith(token, self._place):
            return False
        self._place += len(token)
        return True

    def _accept_one_of(self, tokens: tuple[str, ...]) -> str:
        if not self._text.startswith(tokens, self._place):
            return ""
        return next(token for token in tokens if self._accept(token))
