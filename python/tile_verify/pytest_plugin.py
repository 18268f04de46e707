"""`pytest --tile-verify`: each test's setup, call and teardown runs in a simulation of its own."""

import contextlib
from collections import Counter
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from . import _native
from ._gpu import scopes, start

MARKER = "tile_verify_allow"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tile-verify")
    group.addoption(
        "--tile-verify",
        nargs="?",
        const="",
        metavar="=GPU",
        help="run CUDA work on a simulated GPU, and check it. --tile-verify=sm_90 names the GPU (default: sm_80)",
    )
    group.addoption(
        "--tile-verify-allow",
        action="append",
        default=[],
        metavar="FILE",
        help="a list of known faults, which fail nothing",
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    """A conftest.py may import torch, and ask it for a GPU."""
    if "--tile-verify" in args:  # Or argparse would take the folder in `--tile-verify tests` for a GPU.
        args[:] = ["--tile-verify=" if word == "--tile-verify" else word for word in args]
        parsed = parser.parse_known_args(args)
        vars(early_config.known_args_namespace).update(tile_verify=parsed.tile_verify, file_or_dir=parsed.file_or_dir)
    if (gpu := early_config.known_args_namespace.tile_verify) is not None:
        with _as_usage_error():
            start.use_simulated_gpu(gpu)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}(kind, reason, kernel, source): a known fault, which fails nothing")
    if (gpu := config.getoption("tile_verify")) is not None:
        with _as_usage_error():
            start.use_simulated_gpu(gpu)
            config.pluginmanager.register(Verifier(config, start.load_runtime(gpu)))


@contextlib.contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except (_native.BadInput, scopes.NoVerdict) as error:
        raise pytest.UsageError(f"--tile-verify: {error}") from None


class Verifier:
    """What each step found travels in its report, so that pytest-xdist's workers share one summary."""

    def __init__(self, config: pytest.Config, gpu: str) -> None:
        self._gpu = gpu
        self._files = [config.invocation_params.dir / name for name in config.getoption("tile_verify_allow")]
        self._last = scopes.Simulation(self._files)
        self._launches: Counter[str] = Counter()
        self._allowed = Counter(dict(self._last.allowed()))
        self._notes: set[str] = set()
        self._faulty: set[str] = set()
        self._undecided: set[str] = set()
        self._tests = 0

    def _simulation(self, node: pytest.Item | pytest.Collector) -> scopes.Simulation:
        self._last = scopes.Simulation()  # In case a marker is refused.
        marked = [scopes.allow(*mark.args, **mark.kwargs) for mark in node.iter_markers(MARKER)]
        self._last = scopes.Simulation([*self._files, *marked])
        return self._last

    def _step(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        with self._simulation(item):
            return (yield)

    pytest_runtest_setup = pytest_runtest_call = pytest_runtest_teardown = pytest.hookimpl(wrapper=True)(_step)

    def _attach(self, report: Any, no_verdict: bool) -> None:
        last = self._last
        report.tile_verify = {
            "launches": dict(last.launches),
            "allowed": last.allowed(),
            "notes": sorted(last.notes),
            "faulty": bool(last.faults),
            "no_verdict": no_verdict,
        }

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        """A module may launch kernels as it is imported."""
        report = None
        self._last = scopes.Simulation(self._files)
        try:
            with self._last:
                report = yield
        except (scopes.KernelFault, scopes.NoVerdict) as error:
            report = pytest.CollectReport(collector.nodeid, "failed", str(error), [])
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        no_verdict = call.excinfo is not None and call.excinfo.errisinstance(scopes.NoVerdict)
        if no_verdict:  # Not even the failure that `xfail` expects.
            report.outcome = "failed"
            report.__dict__.pop("wasxfail", None)
        self._attach(report, no_verdict)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (found := getattr(report, "tile_verify", None)) is None:
            return
        self._tests += report.when == "setup"
        self._launches.update(found["launches"])
        self._allowed.update(dict(found["allowed"]))
        self._notes.update(found["notes"])
        if found["faulty"]:
            self._faulty.add(report.nodeid)
        if found["no_verdict"]:
            self._undecided.add(report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        return ("error", "E", "NO VERDICT") if getattr(report, "tile_verify", {}).get("no_verdict") else None

    def _checked_nothing(self) -> bool:
        return self._tests > 0 and not self._launches

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.OK and self._checked_nothing():
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        terminalreporter.section("tile-verify")
        terminalreporter.write(_native.uses_text(list(self._allowed.items())))
        for note in sorted(self._notes) if config.get_verbosity() > 0 else []:
            terminalreporter.line(f"NOTE  {note}")
        counts = {
            "launches": self._launches.total(),
            "kernels": len(self._launches),
            "tests with faults": len(self._faulty),
            "with no verdict": len(self._undecided),
        }
        terminalreporter.line("   ".join(f"{name}: {count:,}" for name, count in counts.items()) + f"   [{self._gpu}]")
        if self._checked_nothing():
            terminalreporter.line("NO VERDICT  no kernel was launched", red=True)
