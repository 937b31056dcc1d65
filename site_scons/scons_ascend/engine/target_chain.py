"""Following the targets that a target uses, however long the chain."""

from collections.abc import Callable

#: How many planners may be on the stack at once.
_MAX_DEPTH = 20

#: Plans the target of some name, or finds that it needs no plan.
_Work = Callable[[str], None]


class _TooDeep(BaseException):
    """Unwinds the stack, so that the innermost piece of work can start from the top. It is no planner's failure."""

    def __init__(self, chain: list[str], work: _Work) -> None:
        self.chain = chain
        self.work = work


class TargetChain:
    """The targets that are being planned, each for the one before it. The chain may be longer than Python's stack.

    Where it grows too deep, the work on the outer targets is given up, and begun again once the innermost is done.
    """

    def __init__(self) -> None:
        self._names: list[str] = []
        #: How many calls of ``work_on`` are on the stack.
        self._depth = 0

    def cycle_through(self, name: str) -> list[str]:
        """Return the cycle that planning a target now would close, or nothing."""
        if name not in self._names:
            return []
        return [*self._names[self._names.index(name) :], name]

    def work_on(self, name: str, work: _Work) -> None:
        if self._depth == _MAX_DEPTH:
            raise _TooDeep([*self._names, name], work)
        if self._depth > 0:
            self._call([*self._names, name], work)
            return
        pending = [([name], work)]
        while pending:
            try:
                self._call(*pending[-1])
                pending.pop()
            except _TooDeep as innermost:
                pending.append((innermost.chain, innermost.work))

    def _call(self, chain: list[str], work: _Work) -> None:
        outer_chain = self._names
        self._names = chain
        self._depth += 1
        try:
            work(chain[-1])
        finally:
            self._depth -= 1
            self._names = outer_chain
