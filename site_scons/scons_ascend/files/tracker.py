"""Answers that are kept between runs for as long as the files behind them stay the same.

Every look at the disk goes through one ``FileTracker``, which notes it as an input of the answer that is being
worked out. The next run stats each noted path once, hashes only those whose stat differs, and drops the answers
that depend on a real change. So a touch rebuilds nothing, and a build with nothing to do costs one stat per file.

Files also change during a run, while several threads work out answers. So the tracker counts changes on a clock,
and an answer is valid only while none of its inputs has changed since it was used.
"""

from __future__ import annotations

import itertools
import marshal
import os
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from scons_ascend.errors import AscendError
from scons_ascend.files import stored_values
from scons_ascend.files.digests import UNTRUSTED, FileDigests
from scons_ascend.files.io import digest_of, read_bytes, write_atomically

T = TypeVar("T")

#: An answer's inputs are paths, questions to the probe, and other answers. These start the names of the last two.
_QUESTION = "//?"
_ANSWER = "//="
#: A time before the start of this run.
_LONG_AGO = -1
_MANY_INPUTS = 200

#: The inputs that something has used, each with the time of its first use.
Uses = dict[str, int]
#: An answer's extra key, the names of its inputs, and its value as bytes. A plain tuple loads fastest.
_Answer = tuple[str, tuple[str, ...], bytes]


class _ThreadState(threading.local):
    #: The inputs of the answer that this thread is working out, if any.
    uses: Uses | None = None


class _LongInputList:
    """The inputs of an answer that has hundreds. Each step asks about it, so only the latest changes are checked."""

    def __init__(self, inputs: tuple[str, ...]) -> None:
        self.inputs = inputs
        self.names = frozenset(inputs)
        #: How many changes of this run, from the first on, the answer is known to have outlived.
        self.outlived = 0


class FileTracker(FileDigests):
    """``probe`` answers questions that are not files (see ``ask``). A ``file`` of another ``version`` is ignored."""

    def __init__(self, file: str, version: str, probe: Callable[[str], object] | None = None) -> None:
        super().__init__()
        self._file = file
        self._version = version.encode()
        self._probe = probe
        self._answers: dict[str, _Answer] = {}
        self._values: dict[str, Any] = {}
        self._clock = itertools.count(1)
        #: When each input last changed in this run, and when each answer was kept in it.
        self._changed_at: dict[str, int] = {}
        self._kept_at: dict[str, int] = {}
        #: The inputs that have changed in this run, in order. One may stand here several times.
        self._change_log: list[str] = []
        self._long_input_lists: dict[str, _LongInputList] = {}
        #: For an answer, the keys of the other answers among its inputs.
        self._inner_keys: dict[str, list[str]] = {}
        #: The inputs that are questions to the probe.
        self._questions: set[str] = set()
        self._thread = _ThreadState()
        self._load()

    def ask(self, question: str) -> Any:
        """Put a question to the probe. Answers that use it last while it gives the same reply."""
        assert self._probe
        reply = self._probe(question)
        self.digest(_QUESTION + question)
        return reply

    def memoize(self, key: str, extra_key: str, compute: Callable[[], T]) -> T:
        """Return the kept answer for ``key``, or work it out. ``extra_key`` holds what it depends on besides files."""
        if self.is_valid(key, extra_key):
            kept_value: T = self.value(key)
            return kept_value
        with self.watch() as uses:
            value = compute()
        was_kept = self.keep(key, extra_key, uses, value)
        # What is built on an answer that was outdated at once must not be kept either.
        self._use(_ANSWER + key, next(self._clock) if was_kept else _LONG_AGO)
        return value

    def is_valid(self, key: str, extra_key: str) -> bool:
        """Tell whether an answer is kept and still holds. If so, it becomes an input of the one being worked out."""
        now = next(self._clock)
        answer = self._answers.get(key)
        if answer is None:
            return False
        kept_extra_key, _, stored = answer
        if kept_extra_key != extra_key or not self._still_holds(key):
            return False
        if key not in self._values:
            try:
                self._values[key] = stored_values.from_bytes(stored)
            except ValueError:
                return False
        self._use(_ANSWER + key, now)
        return True

    def value(self, key: str) -> Any:
        """Return the value of an answer that ``is_valid`` has accepted."""
        return self._values[key]

    @contextmanager
    def watch(self) -> Iterator[Uses]:
        """Collect the inputs that this thread uses."""
        outer = self._thread.uses
        uses: Uses = {}
        self._thread.uses = uses
        try:
            yield uses
        except BaseException:
            # A caller that catches the error has an answer which rests on all that led to it.
            self._thread.uses = outer
            self.use_again(uses)
            raise
        finally:
            self._thread.uses = outer

    def use_again(self, uses: Uses) -> None:
        """Make what ``watch`` has collected count also for the answer that is being worked out."""
        for name, used_at in uses.items():
            self._use(name, used_at)

    def have_changed(self, uses: Uses) -> bool:
        """Tell whether any of the inputs that ``watch`` collected has changed since it was used."""
        self._refresh_doubted(uses)
        for name, used_at in uses.items():
            if self._changed_at.get(name, _LONG_AGO) > used_at:
                return True
            if name.startswith(_ANSWER) and not self._still_holds(name.removeprefix(_ANSWER)):
                return True
        return False

    def keep(self, key: str, extra_key: str, uses: Uses, value: object = None) -> bool:
        """Keep an answer, unless one of its inputs has changed since it was used. Return whether it was kept."""
        now = next(self._clock)
        if self.have_changed(uses):
            self.forget(key)
            self._on_change(_ANSWER + key)
            return False
        if old_answer := self._answers.get(key):
            _, old_inputs, _ = old_answer
            # Unlike ==, this also sees the order of a dict.
            has_same_value = key in self._values and repr(self._values[key]) == repr(value)
            if not has_same_value or uses.keys() != set(old_inputs) or not self._still_holds(key):
                self._on_change(_ANSWER + key)
        self._values[key] = value
        self._answers[key] = (extra_key, tuple(uses), stored_values.to_bytes(value))
        self._inner_keys.pop(key, None)
        self._kept_at[key] = now
        self._needs_saving = True
        return True

    def forget(self, key: str) -> None:
        if key in self._answers:
            self._on_change(_ANSWER + key)
            self._answers.pop(key, None)
            self._needs_saving = True

    def inputs_of(self, key: str) -> set[str]:
        """Return every path that a kept answer depends on."""
        return self.paths_of([_ANSWER + key])

    def paths_of(self, inputs: Iterable[str]) -> set[str]:
        """Return the paths among some inputs, and those behind the answers among them."""
        paths = set()
        pending = list(inputs)
        seen_answers = set()
        while pending:
            name = pending.pop()
            if not name.startswith((_ANSWER, _QUESTION)):
                paths.add(name)
            elif name not in seen_answers and (answer := self._answers.get(name.removeprefix(_ANSWER))):
                seen_answers.add(name)
                _, its_inputs, _ = answer
                pending += its_inputs
        return paths

    def known_paths(self) -> set[str]:
        """Return every path that this run has looked at."""
        return self._digests.keys() - self._questions

    def refresh(self, path: str, ours: bool = False) -> os.stat_result | None:
        if not path.startswith(_QUESTION):
            return super().refresh(path, ours)
        assert self._probe
        self._questions.add(path)
        try:
            reply_digest = digest_of(self._probe(path.removeprefix(_QUESTION)))
        except AscendError:
            reply_digest = None
        self._learn(path, UNTRUSTED, reply_digest)
        return None

    def invalidate(self) -> None:
        """Drop every answer that no longer holds. No other thread may be using the tracker."""
        for path in list(self._doubted):
            self.refresh(path)
        changed = set(self._changed_at)
        while changed:
            dropped = set()
            for key, (_, inputs, _) in list(self._answers.items()):
                if not changed.isdisjoint(inputs) and self._has_newer_input(key, inputs):
                    self.forget(key)
                    dropped.add(_ANSWER + key)
            changed = dropped

    def save(self) -> None:
        """Write what has been learned. Failing to is no error: the next run learns it again."""
        self.invalidate()
        if not self._needs_saving:
            return
        # Equal names become one object, which marshal then writes only once.
        names: dict[str, str] = {}
        for key, (extra_key, inputs, stored) in self._answers.items():
            self._answers[key] = (extra_key, tuple(map(names.setdefault, inputs, inputs)), stored)
        # The other names are those of answers.
        paths = list(filter(self._digests.__contains__, names))
        signatures = list(map(self._signatures.__getitem__, paths))
        digests = list(map(self._digests.__getitem__, paths))
        executables = list(filter(self._executables.__contains__, paths))
        body = marshal.dumps((paths, signatures, digests, executables, self._answers))
        with suppress(OSError):
            write_atomically(self._file, self._head_for(body), body)
        self._needs_saving = False

    def _load(self) -> None:
        try:
            content = read_bytes(self._file)
        except OSError:
            return
        # The body has megabytes, and a view spares copying it.
        head = content[: content.find(b"\n") + 1]
        body = memoryview(content)[len(head) :]
        if head != self._head_for(body):
            return
        paths, signatures, digests, executables, self._answers = marshal.loads(body)
        self._executables = set(executables)
        self._signatures = dict(zip(paths, signatures, strict=True))
        self._digests = dict(zip(paths, digests, strict=True))
        self._refresh_all(paths, signatures)
        self.invalidate()
        # Every answer that is left holds, so that nothing has to be checked until a file changes again.
        self._changed_at.clear()
        self._change_log.clear()
        self._earlier_looks.clear()

    def _head_for(self, body: bytes | memoryview) -> bytes:
        return b"%s %d\n" % (self._version, zlib.crc32(body))

    def _still_holds(self, key: str) -> bool:
        """Tell whether an answer holds, and with it all the answers that it rests on."""
        if not self._changed_at and not self._doubted:
            return key in self._answers
        pending = [key]
        seen = {key}
        while pending:
            key = pending.pop()
            answer = self._answers.get(key)
            if answer is None:
                return False
            _, inputs, _ = answer
            if self._is_outdated(key, inputs):
                return False
            for inner_key in self._inner_keys_of(key, inputs):
                if inner_key not in seen:
                    seen.add(inner_key)
                    pending.append(inner_key)
        return True

    def _inner_keys_of(self, key: str, inputs: Iterable[str]) -> list[str]:
        inner_keys = self._inner_keys.get(key)
        if inner_keys is None:
            inner_keys = [name.removeprefix(_ANSWER) for name in inputs if name.startswith(_ANSWER)]
            self._inner_keys[key] = inner_keys
        return inner_keys

    def _is_outdated(self, key: str, inputs: tuple[str, ...]) -> bool:
        """Tell whether one of an answer's own inputs has changed."""
        if len(inputs) < _MANY_INPUTS:
            self._refresh_doubted(inputs)
            return self._has_newer_input(key, inputs)
        long_list = self._long_input_lists.get(key)
        if long_list is None or long_list.inputs is not inputs:
            long_list = _LongInputList(inputs)
            self._long_input_lists[key] = long_list
        self._refresh_doubted(long_list.names)
        change_count = len(self._change_log)
        latest_changes = self._change_log[long_list.outlived : change_count]
        if self._has_newer_input(key, long_list.names.intersection(latest_changes)):
            return True
        long_list.outlived = change_count
        return False

    def _has_newer_input(self, key: str, inputs: Iterable[str]) -> bool:
        kept_at = self._kept_at.get(key, _LONG_AGO)
        changed_inputs = filter(self._changed_at.__contains__, inputs)
        return any(self._changed_at[name] > kept_at for name in changed_inputs)

    def _refresh_doubted(self, inputs: Iterable[str]) -> None:
        for path in self._doubted.intersection(inputs):
            self.refresh(path)

    def _use(self, name: str, time: int) -> None:
        uses = self._thread.uses
        if uses is not None:
            uses.setdefault(name, time)

    def _on_use(self, path: str) -> None:
        uses = self._thread.uses
        if uses is not None and path not in uses:
            uses[path] = next(self._clock)

    def _on_change(self, name: str) -> None:
        self._changed_at[name] = next(self._clock)
        self._change_log.append(name)
