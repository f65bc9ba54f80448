"""`cairn statusline`, for Claude Code and Copilot CLI. It runs several times a second, and always ends with 0."""

from __future__ import annotations

from cairn.base import config, errors, i18n, paths, project, zone
from cairn.base.plumbing import files, jsondata
from cairn.base.plumbing.jsondata import dig, number_at, text_at
from cairn.base.process import streams
from cairn.core.session.state import Session, path_of
from cairn.hosts.claude import INPUT_COUNTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cairn.base.plumbing.jsondata import Json


def run() -> int:
    line = ""
    try:
        try:
            payload = streams.read_payload()
            folder = text_at(payload, "workspace", "project_dir") or text_at(payload, "cwd") or "."
            settings = config.Settings(project.of_session(folder).settings)
            i18n.use(settings["lang"])
            line = zone.line(_fraction(payload, settings["window"]), _model(payload))
            if quota := _quota(payload):
                line += f" · ⏳ {quota.words('codex')}"
        finally:
            streams.show(line or zone.line(None, ""))
        if settings["enabled"] and not _is_copilots(payload):
            _leave_window(payload)
            _leave_quota(text_at(payload, "session_id"), quota)
    except BaseException as error:
        errors.log("statusline", error)
    return 0


def _is_copilots(payload: Json) -> bool:
    """It has Claude Code's keys, but they hold sums over the session."""
    return dig(payload, "context_window", "current_context_tokens") is not None


def _model(payload: Json) -> str:
    return text_at(payload, "model", "display_name") or text_at(payload, "model", "id")


def _used(context: Json) -> float:
    """Of the last request only: older clients keep a running sum in `total_input_tokens`."""
    if isinstance(dig(context, "current_usage"), dict):
        return sum(number_at(context, "current_usage", name) or 0 for name in INPUT_COUNTS)
    return number_at(context, "total_input_tokens") or 0


def _fraction(payload: Json, override: int | None) -> float | None:
    context = dig(payload, "context_window")
    if _is_copilots(payload):
        tokens, limit = (number_at(context, key) for key in ("current_context_tokens", "displayed_context_limit"))
        window = min(filter(None, (limit, override)), default=0)
        return tokens / window if tokens and window else None
    percent, used = number_at(context, "used_percentage"), _used(context)
    size = number_at(context, "context_window_size")
    if percent is None and size and dig(context, "current_usage"):
        percent = 100 * used / size
    # After a compaction the host sends either nulls or zeros; neither is a measurement.
    if percent is None or not (percent or used):
        return None
    return max(percent / 100, (used or percent * (size or 0) / 100) / override if override else 0)


def _quota(payload: Json) -> zone.Quota | None:
    """Only one that is nearly spent."""
    limits = [dig(payload, "rate_limits", name) for name in ("five_hour", "seven_day")]
    quota = zone.fullest([(number_at(each, "used_percentage"), number_at(each, "resets_at")) for each in limits])
    return quota if quota and quota.is_nearly_spent else None


def _leave_quota(session_id: str, quota: zone.Quota | None) -> None:
    """No hook is told of it, so the session's record is, which also wakes its next hook."""
    if quota and (session := Session(session_id)).is_known and session.asked_until < quota.resets:
        session.update(quota=[quota.spent, quota.resets])


def _leave_window(payload: Json) -> None:
    """Only the status line learns the window that the host enforces, so it tells the hooks and tools."""
    context, session = dig(payload, "context_window"), text_at(payload, "session_id")
    percent, size = number_at(context, "used_percentage"), number_at(context, "context_window_size")
    if session and percent and size and (used := _used(context)):
        news = {"window": enforced_window(used, percent, size), "model": text_at(payload, "model", "id")}
        if files.read_object(path_of(session, paths.SESSION_WINDOW)) != news:
            files.write(path_of(session, paths.SESSION_WINDOW), jsondata.dumps(news))


def enforced_window(used: float, percent: float, size: float) -> int:
    """The roundest window that agrees with the host's rounded percentage."""
    low, high = used * 100 / (percent + 0.5), used * 100 / max(percent - 0.5, 0.01)
    if size <= high:
        return int(size)
    estimates = (round(used * 100 / percent / step) * step for step in (100_000, 50_000, 10_000, 1000))
    return next((window for window in estimates if low <= window <= high), round(used * 100 / percent))
