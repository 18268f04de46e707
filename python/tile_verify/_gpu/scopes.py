"""Turns what the runtime finds into exceptions, each raised in the innermost simulation that was open."""

import json
import os
import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from types import TracebackType

from .. import _native
from . import callers


@dataclass(frozen=True)
class Fault:
    kind: str  # Such as "stray read".
    kernel: str
    source: str  # Such as "gather.py:41".
    buffer: str
    report: str


class KernelFault(AssertionError):
    """A kernel or a copy did what it must not."""

    faults: tuple[Fault, ...] = ()


class NoVerdict(Exception):
    """Something could not be run, so the test has neither passed nor failed."""


@dataclass(frozen=True)
class Allowance:
    json: str


AllowSource = Allowance | str | os.PathLike[str]


def allow(kind: str, *, reason: str, kernel: str | None = None, source: str | None = None) -> Allowance:
    """A known fault, which is counted and fails nothing: one entry of an allow-list."""
    entry = {"kind": kind, "reason": reason, "kernel": kernel, "source": source}
    allowance = Allowance(json.dumps([{key: value for key, value in entry.items() if value is not None}]))
    _native.AllowList.parse(allowance.json)  # For its refusal.
    return allowance


class Simulation:
    """The launches and faults of one `with` block."""

    def __init__(self, allow: AllowSource | Iterable[AllowSource] = ()) -> None:
        self.launches: Counter[str] = Counter()  # By kernel.
        self.faults: list[Fault] = []  # Those that are not allowed.
        self.not_run: list[str] = []
        self.notes: set[str] = set()  # What qualifies the verdict, such as an approximate instruction.
        self._raised = (0, 0)
        self._allowed = _native.AllowList.parse("[]")
        for each in [allow] if isinstance(allow, Allowance | str | os.PathLike) else allow:
            lists = _native.AllowList
            self._allowed.merge(lists.parse(each.json) if isinstance(each, Allowance) else lists.load(each))

    def allowed(self) -> list[tuple[str, int]]:
        """Each allowance as JSON, and how many faults it covered."""
        return self._allowed.uses()

    def __enter__(self) -> "Simulation":
        collect()
        _native.forward_signals()
        _open.append(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        __tracebackhide__ = True
        try:
            collect()
        finally:
            _open.remove(self)
        if isinstance(error, KeyboardInterrupt):
            return
        # A fault outranks what it may have caused, and counts even if the code under test has caught it.
        is_told = isinstance(error, KernelFault) or (isinstance(error, NoVerdict) and not self.faults)
        self._raise_since(*(self._raised if is_told else (0, 0)))

    def _raise_since(self, faults: int, not_run: int) -> None:
        __tracebackhide__ = True
        self._raised = (len(self.faults), len(self.not_run))
        text = "".join([fault.report for fault in self.faults[faults:]] + self.not_run[not_run:]).rstrip()
        if self.faults[faults:]:
            error = KernelFault(text)
            error.faults = tuple(self.faults[faults:])
            raise error
        if text:
            raise NoVerdict(text)


_open = [Simulation()]  # The first is the process's own.
_lock = threading.RLock()


def collect() -> None:
    """Takes the runtime's events. It calls this itself after a fault, while the caller is still on the stack."""
    with _lock:
        events = _native.take_events()
        for simulation in _open:
            simulation.launches.update(events.launches)
            simulation.notes |= events.notes
        frames = callers.user_frames()
        place = callers.frames_text(frames)
        _open[-1].not_run += [gap + place for gap in events.gaps]
        for found in events.faults:
            if not any([simulation._allowed.admit(found) for simulation in _open]):
                name = callers.name_of_allocation(found.buffer, frames)
                report = found.report(name) + place
                _open[-1].faults.append(Fault(found.kind, found.kernel, found.source, name or found.buffer, report))


def raise_findings() -> None:
    """Raises what has been found since the last time."""
    __tracebackhide__ = True
    simulation = _open[-1]
    if simulation._raised != (len(simulation.faults), len(simulation.not_run)):
        simulation._raise_since(*simulation._raised)


def give_up(reason: str) -> NoVerdict:
    """An error to raise, which leaves the simulation without a verdict even if it is caught."""
    simulation = _open[-1]
    simulation.not_run.append(f"NOT RUN  {reason}\n{callers.frames_text(callers.user_frames())}")
    simulation._raised = (simulation._raised[0], len(simulation.not_run))
    return NoVerdict(simulation.not_run[-1].rstrip())
