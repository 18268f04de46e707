"""A campaign gives the same result however its cases are shared out."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tile_verify

FAMILY = Path(__file__).parents[2] / "examples/families/scatter_by_slot.json"


@pytest.fixture(scope="module")
def alone():
    return tile_verify.check(FAMILY, cases=60)


def test_the_digest_is_the_commands(alone, tmp_path):
    command = [sys.executable, "-m", "tile_verify", "check", FAMILY, "--cases", "60", "--backend", "ptx"]
    assert alone.cases == 60 and alone.digest in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_more_shards_than_cases_change_nothing():
    with ThreadPoolExecutor(2) as threads:
        assert tile_verify.check(FAMILY, cases=3, executor=threads, shards=5) == tile_verify.check(FAMILY, cases=3)


def test_shards_report_the_same_first_failure(tmp_path):
    family = json.loads("".join(line for line in FAMILY.open() if not line.lstrip().startswith("//")))
    family["kernel"] |= {"source": str(FAMILY.with_suffix(".cu")), "grid": ["min(tokens, 5)"]}
    (tmp_path / "wrong.json").write_text(json.dumps(family))
    reports = []
    with ThreadPoolExecutor(2) as threads:
        for executor in (None, threads):
            with pytest.raises(tile_verify.WrongValues, match="tokens=") as caught:
                tile_verify.check(tmp_path / "wrong.json", cases=60, executor=executor, shards=3)
            reports.append(str(caught.value))
    assert reports[0] == reports[1]


class KillsAWorkerMidway:
    """The fifth task ends the process that first takes it."""

    def __init__(self, executor, mark):
        self.executor, self.mark, self.tasks = executor, mark, 0

    def submit(self, function, *arguments):
        self.tasks += 1
        mark = self.mark if self.tasks == 5 else None

        def task():
            if mark and not mark.exists():
                mark.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments)

        return self.executor.submit(task)


def test_a_dask_cluster_gives_the_same_digest_and_survives_a_killed_worker(alone, tmp_path):
    from distributed import Client

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        executor = client.get_executor(pure=False)
        assert tile_verify.check(FAMILY, cases=60, executor=executor, shards=8) == alone
        killing = KillsAWorkerMidway(executor, tmp_path / "killed")
        assert tile_verify.check(FAMILY, cases=60, executor=killing, shards=8) == alone
    assert (tmp_path / "killed").exists()
