"""Which task somebody means by an id, by some words, or by naming none."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from itertools import islice

from cairn.base.errors import CairnError
from cairn.base.i18n import tr
from cairn.base.plumbing import clock
from cairn.core import by_id
from cairn.core.session.workspace import Workspace
from cairn.core.tasks import titles
from cairn.core.tasks.catalogue import Catalogue, State, Task
from cairn.core.work import sessions
from cairn.core.work.requests import only_hands_over
from cairn.stores.fulltext import terms
from cairn.stores.fulltext.english import STOP_WORDS
from cairn.stores.history.event import Message, Plan
from cairn.stores.ledger.entry import Entry
from cairn.stores.ledger.tasks import is_short_id, short_id

MOST_LISTED = 10
_MOST_SEARCHED = 300  # tasks
_LATELY = 14 * clock.DAY
_LEAST_PREFIX = 4  # of a session's id
# What people say around a task's name.
_FILLERS = """work working task session stuff thing last earlier previous yesterday today morning night week resume
    continue carry go finish arbeit aufgabe sitzung gestern heute letzte weiter"""


@dataclass
class Meant:
    """Either the `task`, or the `choices` that are left. `brief` is set where one was named."""

    task: Task | None = None
    brief: Entry | None = None
    choices: list[Task] = field(default_factory=list)


def by_name(workspace: Workspace, catalogue: Catalogue, name: str) -> Meant:
    """`name` is an id, or words."""
    return by_id_alone(workspace, catalogue, name) or _by_words(workspace, catalogue, name)


def by_id_alone(workspace: Workspace, catalogue: Catalogue, name: str) -> Meant | None:
    """For the id of a task, a session or a brief, or the beginning of one. None if the name looks like no id."""
    plain = name.strip().strip("[]").lower()
    if session := _session_named(workspace, catalogue, name.strip()):
        return Meant(catalogue.of_session(session))
    is_hexadecimal = bool(plain) and not plain.strip("0123456789abcdef-")
    may_be_prefix = is_hexadecimal and (len(plain) >= _LEAST_PREFIX or not plain.isalpha())
    if is_short_id(plain):
        raise no_such_task(name)
    if may_be_prefix and (len(plain) > 7 or workspace.ledger.starting_with(plain)):
        brief = by_id.entry(workspace, name)
        if brief.kind != "brief":
            raise CairnError(tr("{id} is not a brief. It came with brief {brief}.", id=brief.id, brief=brief.brief))
        return Meant(catalogue.of_session(workspace.ledger.author_of(brief)), brief)
    return None


def no_such_task(name: str) -> by_id.NotFoundError:
    return by_id.NotFoundError(tr("No task has the id {name!r}. `cairn task list --all` shows them.", name=name))


def unnamed(workspace: Workspace, catalogue: Catalogue) -> Meant:
    """For an agent: a handoff that was the last thing done, else its own task, else the only one there could be."""
    handoff = workspace.last_brief()
    if handoff and handoff.is_handoff and sessions.is_last_thing_done(workspace, handoff):
        own_choice = workspace.tasks.member(workspace.session).brief
        task = catalogue.of_session(workspace.ledger.author_of(handoff))
        if task and task.state != State.DONE and not own_choice:
            return Meant(task)
    if own := catalogue.of_session(workspace.session):
        return Meant(own)
    watched = _watched(workspace, list(islice(catalogue.tasks(), _MOST_SEARCHED)))
    unfinished = list(islice((task for task in watched if task.state != State.DONE), MOST_LISTED))
    choices = [task for task in unfinished if time.time() - task.last.active < _LATELY] or unfinished
    return Meant(choices[0]) if len(choices) == 1 else Meant(choices=choices or watched[:MOST_LISTED])


def newest(workspace: Workspace, catalogue: Catalogue) -> Meant:
    """For somebody at a shell: the last task of this checkout and branch, else of this branch, else of the project."""
    here = workspace.project

    def distance(task: Task) -> tuple[bool, bool]:
        is_elsewhere = bool(task.last.branch) and not here.is_this_branch(task.last.branch, task.last.active)
        return is_elsewhere, not is_elsewhere and task.last.worktree != here.worktree

    tasks = _watched(workspace, list(islice(catalogue.tasks(), _MOST_SEARCHED)))
    unfinished = [task for task in tasks if not workspace.tasks.done_at(task.key)] or tasks
    return Meant(min(unfinished, key=distance, default=None))


def _watched(workspace: Workspace, tasks: list[Task]) -> list[Task]:
    """Without those that only a script has run, unless it did some work, a script asks, or there are no others."""
    if workspace.host.is_headless(workspace.transcript):
        return tasks
    return [task for task in tasks if not task.is_headless or task.state == State.CUT_OFF] or tasks


def _session_named(workspace: Workspace, catalogue: Catalogue, name: str) -> str:
    """A session that has the name, or is of the task that has it."""
    known = catalogue.sessions()
    if name in known:
        return name
    wanted = name.strip("[]").lower()
    if is_short_id(wanted):
        return next((each for each in known if short_id(workspace.tasks.member(each).task) == wanted), "")
    is_prefix = (len(wanted) >= _LEAST_PREFIX and not wanted.isalpha()) or len(wanted) > 7
    fitting = [each for each in known if is_prefix and each.lower().startswith(wanted)]
    if len({workspace.tasks.member(each).task for each in fitting}) > 1:
        raise CairnError(tr("{id} fits several ids: {ids}.", id=name, ids=", ".join(fitting[:10])))
    return "".join(fitting[:1])


def _by_words(workspace: Workspace, catalogue: Catalogue, words: str) -> Meant:
    """A task must have all the words, and more of them in its title than any other. One that is done must be alone."""
    meaningful = [word for word in terms.words_in(words, singles=False) if word.lower() not in STOP_WORDS]
    wanted = {found[0] for found in terms.of_words(meaningful).values()} - _terms_in(_FILLERS)
    if not wanted:
        return unnamed(workspace, catalogue) if workspace.session else newest(workspace, catalogue)
    tasks = list(islice(catalogue.tasks(), _MOST_SEARCHED))
    fits = {}
    for task in tasks:
        in_title = wanted & _terms_in(f"{task.title} {task.branch}")
        if found := in_title | (wanted & _terms_in(_said_in(workspace, task))):
            fits[task] = (len(found), len(in_title))
    ranked = sorted(fits, key=lambda task: (fits[task][0], task.state != State.DONE, fits[task][1]), reverse=True)
    whole = [task for task in ranked if fits[task][0] == len(wanted)]
    is_done = bool(whole) and whole[0].state == State.DONE
    rivals = [
        task
        for task in whole[1:]
        if fits[task] > fits[whole[0]] or is_done or (fits[task] == fits[whole[0]] and task.state != State.DONE)
    ]
    if whole and not rivals:
        return Meant(whole[0])
    others = (task for task in _watched(workspace, tasks) if task not in fits and task.state != State.DONE)
    return Meant(choices=[*ranked, *islice(others, MOST_LISTED)][:MOST_LISTED])


def _said_in(workspace: Workspace, task: Task) -> str:
    texts = []
    for sitting in task.sittings[-20:]:
        if sitting.transcript:
            asked = workspace.stored_history.thread(sitting.transcript, (Message.kind, Plan.kind), 30)
            texts += [event.text[:500] for event in asked if not only_hands_over(event)]
            texts += vars(titles.of_host(workspace, sitting.transcript)).values()
        if sitting.carried:
            texts.append(sitting.carried.text[:3000])
        if sitting.brief:
            texts.append(sitting.brief.text[:3000])
    return "\n".join(texts)


def _terms_in(text: str) -> set[str]:
    return set(terms.of_texts([text])[0].split())
