"""Editing a world in rounds, and checking each round's build against a clean one."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

from harness import without_privileges


class Deck:
    """Deals edits in random order, each once before any comes again. So even a short run has them all."""

    def __init__(self, random, parts, *sorts):
        self._random = random
        self._edits = [edit for part in parts for edit in part.edits() if edit.sort in sorts]
        self._left = []

    def deal(self, count):
        dealt = []
        for _ in range(count if self._edits else 0):
            if not self._left:
                self._left = self._random.sample(self._edits, len(self._edits))
            dealt.append(self._left.pop())
        return dealt


class Campaign:
    def __init__(self, world, nodes):
        self.world = world
        self.counts = Counter()
        self._random = world.random
        self._nodes = nodes
        self._slight = [Deck(world.random, [part], "slight") for part in world.parts]
        self._any = Deck(world.random, world.parts, "slight", "plain")
        self._losses = Deck(world.random, world.parts, "loss")
        #: What has been done, for the message of a failure.
        self._log = []
        self._build_seconds = 1.0
        world.run_scons = self._scons
        self._build()

    def run(self, edits, kills):
        """Go on until both numbers are reached. The kills are spread over the edits."""
        while self.counts["edits"] < edits or self.counts["kills"] < kills:
            batch = self._next_batch()
            share_done = min((self.counts["edits"] + len(batch)) / edits, 1)
            if self.counts["kills"] < kills * share_done:
                # The build that is killed has other work than the one that follows it.
                self._apply(batch[: len(batch) // 2 + 1])
                self._kill_a_build()
                batch = batch[len(batch) // 2 + 1 :]
            self._apply(batch)
            self._check()

    def _next_batch(self):
        """Of four rounds, two have only slight edits, one has a loss of records too, and one has many of any sort."""
        turn = self.counts["comparisons"] % 4
        if turn == 1:
            return self._any.deal(self._random.randint(16, 40))
        # Two edits of one part would mostly run the same steps, and so hide each other.
        batch = [edit for deck in self._slight for edit in deck.deal(1)]
        if turn == 3:
            batch += self._losses.deal(1)
        return batch

    def _apply(self, batch):
        for edit in batch:
            self._log.append(edit.__name__)
            edit()
            self.world.write()
            self.counts.update(edits=1)

    def _check(self):
        world = self.world
        first = self._build()
        clean = world.top / "clean"
        if clean.exists():
            subprocess.run(["chmod", "-R", "u+w", clean], check=True)
            shutil.rmtree(clean)
        world.project.scons(*world.words(clean), "cache=disable", "-j1")
        got = world.outputs(world.build_dir)
        wanted = world.outputs(clean)
        assert wanted or self._may_skip_all_kernels()
        different = sorted(name for name in {*got, *wanted} if got.get(name) != wanted.get(name))
        assert different == [], self._story(first.text)

        if self._random.random() < 0.5:
            world.touch_everything()
        second = self._build()
        assert second.steps == [], self._story(first.text + second.text)
        self.counts.update(comparisons=1, steps=len(first.steps), restored=first.out.count("(from cache)"))
        self._log.append("|")

    def _may_skip_all_kernels(self):
        kernels = self.world.manifest.get("kernels")
        return bool(kernels) and all("socs" in kernel for kernel in kernels.values())

    def _build(self):
        began = time.monotonic()
        run = self._scons()
        if run.steps:
            self._build_seconds = time.monotonic() - began
        self.world.note_build()
        return run

    def _command(self, *words):
        scons = (*without_privileges(), sys.executable, "-m", "SCons", "-Q", "-j2")
        return [*scons, *self.world.words(self.world.build_dir), f"nodes={self._nodes}", "explain=1", *words]

    def _scons(self, *words, fails=False):
        before = self.world.other_files()
        run = self.world.project.command(*self._command(*words), fails=None)
        self.counts.update(builds=1)
        assert fails is None or (run.status != 0) == fails, self._story(run.text)
        self._assert_untouched(before)
        return run

    def _kill_a_build(self):
        """Kill scons and its processes at a random moment. A build that ends sooner counts for nothing."""
        project = self.world.project
        before = self.world.other_files()
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            self._command(), cwd=project.root, env=project.environment, start_new_session=True, **quiet
        ) as build:
            try:
                build.wait(self._build_seconds * self._random.uniform(0.2, 0.9))
            except subprocess.TimeoutExpired:
                os.killpg(build.pid, self._random.choice((signal.SIGKILL, signal.SIGKILL, signal.SIGTERM)))
                self.counts.update(kills=1)
                self._log.append("kill")
        self._assert_untouched(before)

    def _assert_untouched(self, before):
        after = self.world.other_files()
        changed = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
        assert changed == [], self._story("files outside the outputs have changed")

    def _story(self, text):
        return f"in {self.world.top}, after {' '.join(self._log[-60:])}\n{text}"
