"""Whole runs of pytest, as a user starts them."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

VERDICTS = Path(__file__).parent / "verdicts"


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--confcutdir={VERDICTS}", *arguments]
    return subprocess.run(command, cwd=VERDICTS, capture_output=True, text=True)


def outcomes(report):
    """Each test's outcome and message, by name."""
    found = {}
    for test in ElementTree.parse(report).iter("testcase"):
        found[test.get("name")] = next(((part.tag, part.get("message")) for part in test), ("passed", ""))
    return found


@pytest.mark.parametrize("gpu", ["", "=sm_90", "=sm_100"])
def test_each_kernel_gets_its_verdict(gpu, tmp_path):
    run = run_pytest(f"--tile-verify{gpu}", "kernels.py", f"--junitxml={tmp_path}/report.xml")
    assert run.returncode == 1, run.stdout + run.stderr
    found = outcomes(tmp_path / "report.xml")
    assert len(found) == 9
    for name, (outcome, message) in found.items():
        _, verdict, word, *_ = name.split("_")
        assert outcome == ("passed" if verdict == "right" else "failure"), run.stdout
        assert verdict == "right" or word in message.partition("  python ")[0]


def test_workers_share_one_summary(tmp_path):
    allowed = tmp_path / "allow.json"
    allowed.write_text('{"version": 1, "allow": [{"kind": "trap", "reason": "long mended"}]}')
    run = run_pytest("--tile-verify=A10", f"--tile-verify-allow={allowed}", "-n2", "-v", "outcomes.py")
    reported = dict(re.findall(r"\] (PASSED|FAILED|NO VERDICT) \S*::test_(\w+)", run.stdout)[i][::-1] for i in range(5))
    words = {"passed": "PASSED", "failed": "FAILED", "error": "NO VERDICT"}
    assert reported == {name: words[name.partition("_")[0]] for name in reported}, run.stdout
    assert "launches: 2   kernels: 1   tests with faults: 1   with no verdict: 2   [sm_86]" in run.stdout
    assert re.search("ALLOWED.*the entry is masked later", run.stdout) and re.search("UNUSED.*trap", run.stdout)
    assert re.search("1 failed, 2 passed,.* 2 errors", run.stdout) and run.returncode == 1


def test_a_run_that_launches_nothing_is_no_pass():
    run = run_pytest("--tile-verify=sm_86", "outcomes.py", "-k", "named")
    assert run.returncode == 1 and "1 passed" in run.stdout and "no kernel was launched" in run.stdout


def test_an_unknown_gpu_is_a_usage_error():
    run = run_pytest("--tile-verify=sm_7", "outcomes.py")
    assert run.returncode == 4 and "there is no GPU 'sm_7'" in run.stderr


def test_optional_packages_are_not_imported():
    check = "import sys, tile_verify.pytest_plugin; assert not {'torch', 'triton', 'hypothesis'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_it_is_too_late_once_nvidias_runtime_is_loaded():
    late = "import torch, tile_verify; tile_verify.simulate()"
    run = subprocess.run([sys.executable, "-c", late], capture_output=True, text=True)
    assert "before `import torch`" in run.stderr
