"""What to do when the device compiler fails on code that has no ordinary mistake: try other flags, or advise."""

from __future__ import annotations

import re
import signal
from collections.abc import Sequence

from scons_ascend.engine.console import without_colour
from scons_ascend.engine.job import Job, Result
from scons_ascend.errors import diagnostic
from scons_ascend.model import Command, Remedy

_SOURCE_ERROR = r"(?m)^.+?:\d+(?::\d+)?: (?:fatal )?error: (.*)"
_CODEGEN_ERROR = r"(?i)stack (frame|size|overflow|space|usage)|exceeds? .*stack|spill|in backend|out of registers"
#: The statuses of a compiler that was stopped from outside, directly or behind a shell.
_STOPPED = (-signal.SIGKILL, -signal.SIGINT, -signal.SIGTERM, 128 + signal.SIGKILL, 128 + signal.SIGINT)


def attempt_with_retries(job: Job, command: Command, retry: Sequence[str], remedies: Sequence[Remedy]) -> Result:
    """Run a compile. After a failure, add the flags of a remedy that knows the error, or else those of ``retry``.

    Each set of flags is tried once, on top of the earlier ones. If none helps, the first failure is the result.
    """
    first = latest = job.attempt(command)
    tried: list[Sequence[str]] = []
    added: list[str] = []
    messages = first.text
    while flags := _next_flags(latest, retry, remedies, tried):
        tried.append(flags)
        added += flags
        command = _with_flags(command, flags)
        latest = job.attempt(command)
        messages += latest.text
    if latest.status != 0:
        return first._replace(text=first.text + _advice(messages, remedies))
    if added:
        _report_rescue(job, first, added)
    return latest


def _next_flags(
    result: Result, retry: Sequence[str], remedies: Sequence[Remedy], tried: Sequence[Sequence[str]]
) -> Sequence[str]:
    if result.status == 0 or result.status in _STOPPED:
        return ()
    candidates: list[Sequence[str]] = [remedy.flags for remedy in _matching(result.text, remedies)]
    # Other flags cannot mend a mistake in the source.
    errors = re.findall(_SOURCE_ERROR, without_colour(result.text))
    if all(re.search(_CODEGEN_ERROR, error) for error in errors):
        candidates.append(retry)
    for flags in candidates:
        if flags and flags not in tried:
            return flags
    return ()


def _matching(messages: str, remedies: Sequence[Remedy]) -> list[Remedy]:
    text = without_colour(messages).lower()
    return [remedy for remedy in remedies if any(words.lower() in text for words in remedy.errors)]


def _with_flags(command: Command, flags: Sequence[str]) -> Command:
    """Append flags. A name=value among them replaces an earlier one, as LLVM may refuse an option twice."""
    names = {flag.partition("=")[0] for flag in flags if "=" in flag}
    arguments: list[str] = []
    for argument in command.args:
        if argument.partition("=")[0] not in names:
            arguments.append(argument)
        elif arguments[-1:] == ["-mllvm"]:
            arguments.pop()
    return command._replace(args=(*arguments, *flags))


def _advice(messages: str, remedies: Sequence[Remedy]) -> str:
    notes = [diagnostic("note", remedy.advice) for remedy in _matching(messages, remedies) if remedy.advice]
    return "".join(f"{note}\n" for note in notes)


def _report_rescue(job: Job, first: Result, added: Sequence[str]) -> None:
    first_line, _, _ = without_colour(first.text).strip().partition("\n")
    # An editor must not take the quoted line for an error.
    said = first_line.replace("error:", "error,") or f"status {first.status}"
    message = f"{job.step.label} compiled only on a retry with {' '.join(added)}"
    job.warn(message, f"That can cost some speed. The first attempt said: {said}")
