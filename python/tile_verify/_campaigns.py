"""`tile-verify check`, in this process or in shards on any executor."""

import os
from concurrent.futures import Executor
from dataclasses import dataclass

from . import _native
from ._cases import WrongValues
from ._gpu.scopes import NoVerdict


@dataclass(frozen=True)
class Passed:
    cases: int
    cells: int  # Those that were judged.
    digest: str  # As the command prints it, however the cases were shared out.


@dataclass(frozen=True)
class _Shard:
    is_pass: bool
    cases: int
    cells: int
    digest: int
    not_run: int
    failed_case: int | None
    report: str


def _run_shard(file: str, seed: int, cases: int, shard: int, shards: int, threads: int) -> _Shard:
    run = _native.run_shard(file, seed, cases, shard, shards, threads)
    return _Shard(run.is_pass, run.passed, run.cells, run.digest, sum(run.not_run.values()), run.failed_case, run.text)


def check(
    file: str | os.PathLike[str],
    *,
    cases: int = 1000,
    seed: int = 1,
    executor: Executor | None = None,
    shards: int = 16,
) -> Passed:
    """Runs the kernel that a file names. Raises WrongValues for the first case that fails, shrunk and diagnosed.

    With an executor, each of `shards` tasks takes one thread, and must find the file under the same path.
    """
    __tracebackhide__ = True
    if cases < 1 or shards < 1 or not 0 <= seed < 2**64:
        raise _native.BadInput("`cases` and `shards` must be 1 or more, and `seed` from 0 to 2^64 - 1")
    if executor is None:
        results = [_run_shard(os.fspath(file), seed, cases, 0, 1, 0)]
    else:
        tasks = [executor.submit(_run_shard, os.path.abspath(file), seed, cases, i, shards, 1) for i in range(shards)]
        results = [task.result() for task in tasks]

    if failures := [(shard.failed_case, shard.report) for shard in results if shard.failed_case is not None]:
        raise WrongValues(min(failures)[1].rstrip())
    undecided = [shard for shard in results if shard.not_run]
    if undecided or not any(shard.is_pass for shard in results):
        raise NoVerdict((undecided or results)[0].report.rstrip())
    digest = sum(shard.digest for shard in results) % 2**64
    return Passed(sum(shard.cases for shard in results), sum(shard.cells for shard in results), f"{digest:016x}")
