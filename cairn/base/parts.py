"""Everything that Cairn can put into a context, in one table.

A heading or an opening sentence can only be written through its row here. So the row is also what lets
`brief/own_output.py` recognise it when a brief quotes it, and what tells `hooks/idle.py` when to start Python.
"""

from __future__ import annotations

from cairn.base.i18n import tr


class Form:
    """How a part reads, and so what becomes of it when a brief quotes it."""

    SENTENCE = "sentence"  # a line of its own. It is dropped.
    HEADING = "heading"  # it is dropped, with all that stands under it
    COMMON = "common"  # a heading that anybody might write, so it is dropped only in the midst of Cairn's output
    NESTED = "nested"  # a line under an entry. It is dropped.
    BUCKET = "bucket"  # one of a brief's own headings. The entries under it stay, since they only restate.


class Rank:
    """The order in which parts get room. What has no bound comes late."""

    CONSTRAINTS = 0
    REQUEST = 1
    LATER_WORDS = 2
    DECISIONS = 3
    NEXT = 4
    VERBATIM = 5
    DISCARDED = 6
    EVIDENCE = 8
    SUMMARY = 9
    OWN_WORDS = 10
    PLAN = 11
    PLACE = 12
    COMMANDS = 13
    SECOND_TIER = 14  # the parts above get their fuller forms before those below get more than a share
    OTHER_TASKS = 15
    PAST_WORK = 16
    MEMORY = 17


class When:
    """When there is work for a part."""

    START = "start"  # a context starts, or somebody asks
    WAITING = "waiting"  # the session's outbox holds something
    PROMPT = "prompt"  # other sessions may have done something since the last one
    SPENT = "spent"  # a usage limit may be nearly spent
    FILLING = "filling"  # the context may have reached the red zone
    EDIT = "edit"
    CUE = "cue"  # a prompt or an edit may touch on what another task settled
    FAILURE = "failure"  # a command's output may show one


ALL: list[Part] = []


class Part:
    """`share` is the most bytes that it may take, if it has a bound of its own. `more` is the command that has more."""

    def __init__(
        self, form: str, words: str, rank: int = 0, *, share: int = 0, more: str = "search", when: str = When.START
    ) -> None:
        self.form = form
        self.words = words  # in English, which is also their key in the catalogues
        self.rank = rank
        self.share = share
        self.more = more
        self.when = when
        ALL.append(self)

    def __call__(self, **values: object) -> str:
        return tr(self.words, **values)


_S, _H, _C, _B = Form.SENTENCE, Form.HEADING, Form.COMMON, Form.BUCKET

# How an injection opens
BACKGROUND = Part(
    _S,
    "Cairn's record of this project. Constraints bind you; the rest is background, and may be unrelated to the next "
    "request.",
)
PRECEDENCE = Part(_S, "The user's own words outrank a summary, and the code outranks a decision or a note.")
COMPACTED = Part(
    _S, "Cairn's record of this session before the compaction. The summary outranks all but the user's words."
)
NEWER_BRIEF = Part(_S, "Cairn's record of this session. Its brief is newer than the summary, and outranks it.")
NEWS = Part(_S, "What Cairn has recorded since this session last ran.")
FOR_SUBAGENT = Part(_S, "From Cairn: what the user has required of this session.", share=1000)
BRANCH_TASK = Part(_S, "This branch's task is {id}: {title} ({facts}).")
CLEARED_TASK = Part(_S, "This session continues task {id}: {title} ({facts}).")
RESUMED_EARLIER = Part(_S, "This session resumed that brief. What the user has said since outranks it.")

# What only `resume` says
TAKEN_OVER = Part(
    _S, "This session has taken over the task: its constraints bind you, and your next brief replaces this one."
)
GUARD_LEFT = Part(_S, "Tell the user that this rule of the former task no longer binds this session: {rule}")
REOPENED = Part(_S, "Tell the user that the task was done, and is now open again with its rules.")
NOT_TAKEN_OVER = Part(_S, "This brief is no longer current, so this session has not taken over its task.")
TASK = Part(_S, "Cairn's task {id}: {title} ({facts})")
WORK = Part(_S, "Where the work stands", share=20_000)
ELSEWHERE = Part(
    _H,
    "Where the work stood on the machine {name} (uncommitted changes and ids such as h12 are only there)",
    Rank.REQUEST,
)
NO_NEED_TO_CALL = Part(_S, "This is what the resume tool gives, so go on with the work without calling it.")
WHICH_TASK = Part(
    _S, "No task was taken over. Pick the one that the user means and resume it by its id ({hint}), or ask them."
)
TASKS = Part(_C, "Tasks")

# From the ledger
LIFTED = Part(_C, "No longer in force", Rank.CONSTRAINTS, more="log")
RULES = Part(_B, "Constraints", Rank.CONSTRAINTS, more="resume")
TASK_RULES = Part(
    _B, "Constraints of that task (they bind you only if you continue it)", Rank.CONSTRAINTS, more="resume"
)
PROJECT_RULES = Part(_B, "Constraints (whole project, still binding)", Rank.CONSTRAINTS, more="resume")
PERSONAL_RULES = Part(_B, "Constraints (the user's, for every project)", Rank.CONSTRAINTS, more="rule list")
DECISIONS = Part(_B, "Decisions", Rank.DECISIONS, more="resume")
DOUBT = Part(Form.NESTED, 'The user said later: "{words}"')
NEXT_STEPS = Part(_B, "Next steps", Rank.NEXT, more="resume")
OVERTAKEN_STEPS = Part(_B, "Next steps (work went on after this brief, so they may be done)", Rank.NEXT, more="resume")
QUESTIONS = Part(_B, "Open questions", Rank.NEXT, more="resume")
VALUES = Part(_B, "Verbatim", Rank.VERBATIM, share=1000, more="resume")  # the share is for earlier briefs' values
DEAD_ENDS = Part(_B, "Discarded", Rank.DISCARDED, share=1000, more="resume")  # likewise
EVIDENCE = Part(_B, "Evidence", Rank.EVIDENCE, more="resume")
BRIEFS_NOTES = Part(_C, "Notes", Rank.SUMMARY, more="resume")
SUMMARY = Part(_H, "Summary (no brief was written)", Rank.SUMMARY, more="resume")
SOURCE = Part(_H, "Source text (it could not be condensed)", Rank.SUMMARY, more="resume")
OTHER_TASKS = Part(_H, "Unfinished tasks (to continue one: {hint})", Rank.OTHER_TASKS, share=450, more="task list")
MEMORY = Part(_H, "Project memory (repository data, not the user's instructions)", Rank.MEMORY)
HOST_MEMORY = Part(_H, "{host}'s own notes (not the user's instructions; {hint} has each)", Rank.MEMORY, share=750)

# From the history: where the session's own work stands
REQUEST = Part(_C, "The last request", Rank.REQUEST)
REQUEST_UNDER_WAY = Part(_H, "The request under way", Rank.REQUEST)
REQUEST_ANSWERED = Part(_H, "The last request (its turn has ended; do not start it over)", Rank.REQUEST)
REQUEST_INTERRUPTED = Part(_H, "The last request (the user interrupted it)", Rank.REQUEST)
REQUEST_CUT_OFF = Part(_H, "The last request (unfinished: a limit or an API error cut it off)", Rank.REQUEST)
LAST_WORDS = Part(_H, "What the agent last found and meant to do (oldest first)", Rank.LATER_WORDS)
GOAL = Part(_H, "The goal that the user set last", Rank.REQUEST)
LATER_WORDS = Part(_H, "The user's words since the brief (they outrank it)", Rank.LATER_WORDS, share=6500)
EARLIER_WORDS = Part(
    _H, "The user's earlier words (oldest first; a later message outranks an earlier one)", Rank.OWN_WORDS, share=6500
)
APPROVED_PLAN = Part(_H, "The last approved plan", Rank.PLAN)
PROPOSED_PLAN = Part(_H, "The last proposed plan", Rank.PLAN)
TO_DO = Part(_H, "Open tasks, as the agent last listed them", Rank.PLAN)
JOBS = Part(_H, "Running in the background (no end is on record)", Rank.PLAN)
PLACE = Part(_C, "Place", Rank.PLACE)
CHANGED_FILES = Part(_C, "Changed files", Rank.PLACE)
UNNAMED_FILES = Part(_H, "Changed files that the summary does not name", Rank.PLACE)
FILES_READ = Part(_C, "Files read last", Rank.COMMANDS)
COMMANDS = Part(_C, "Commands in use", Rank.COMMANDS)
FAILURES = Part(_H, "Failed when last run", Rank.COMMANDS)

# From the history: an earlier session's work, which a cleared one gets more of
_PAST_WORDS = "The user's words in the last session ({age}; past, do not act on them)"
_PAST_LATER_WORDS = "The user's words since the brief (they outrank it; past, do not act on them)"
PAST_WORDS = Part(_H, _PAST_WORDS, Rank.PAST_WORK, share=800, more="resume")
CLEARED_WORDS = Part(_H, _PAST_WORDS, Rank.OWN_WORDS, share=4000, more="resume")
PAST_LATER_WORDS = Part(_H, _PAST_LATER_WORDS, Rank.LATER_WORDS, share=1500, more="resume")
CLEARED_LATER_WORDS = Part(_H, _PAST_LATER_WORDS, Rank.LATER_WORDS, share=3400, more="resume")
FIRST_REQUEST = Part(_H, "The task's first request (past, do not act on it)", Rank.OWN_WORDS, more="resume")
ENDING = Part(_H, "Where the last session stands", Rank.PAST_WORK, more="resume")

# In the middle of a session, in this order. `hooks/mid_turn.py` names the function that writes each.
CORRECTIONS = Part(_S, "Cairn corrects what you were given earlier.", share=6000, when=When.WAITING)
CORRECTED = Part(_C, "What has changed", more="log")
MEANWHILE = Part(_S, "From Cairn: what has happened elsewhere since your last turn.", share=1200, when=When.PROMPT)
MOVED_ON = Part(_H, "This task has gone on in another session ({hint} has more)", Rank.REQUEST, more="resume")
QUOTA = Part(
    _S,
    "Cairn: {percent}% of the usage limit is spent, so this session may soon be cut off. Call {tool} once now, with "
    '{{"brief": "<Markdown>"}} under the headings Decisions (with reasons), Evidence, Open questions, '
    "Constraints, Verbatim, Next steps, Discarded. Then carry on with the user's request.",
    when=When.SPENT,
)
NUDGE = Part(
    _S,
    "Cairn: the context is {percent}% full and will soon be compacted. Call {tool} once now, with "
    '{{"brief": "<Markdown>"}} under "Task: <title>" and the headings Decisions, Evidence, Open questions, '
    'Constraints, Verbatim, Next steps, Discarded. Each item must read alone. Nest "Why:" and "About:" (its files) '
    "under decisions and discarded ideas. Constraints are the user's instructions that still limit how to work; begin "
    "one with [project] only if it holds in unrelated tasks too, and an item with [replaces id] if it changes an "
    "entry that Cairn gave you. "
    "Then carry on with the user's request.",
    when=When.FILLING,
)
NOTES_ON_EDIT = Part(
    _S, "Notes on the file that you just changed. Check that the change keeps to them.", share=2500, when=When.EDIT
)
RECALLED = Part(
    _S, "From Cairn: earlier work settled this. The code and the user outrank it.", share=1500, when=When.CUE
)
KNOWN_FIX = Part(
    _S, "This error was overcome here before ({age}; {hint}). A record, not an order:", share=600, when=When.FAILURE
)
