"""Prints the table of docs/performance.md. scripts/bench installs what it needs and runs it."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import command_rows
import oracle_rows
import program_rows
import release_rows
import simulator_rows
from row import Bench, Row


def ptx_rows(bench: Bench) -> Iterable[str]:
    rows = Path(__file__).parent.parent / "ptx" / "rows.py"
    options = ["--quick"] if bench.is_quick else []
    return subprocess.check_output([sys.executable, rows, bench.build, *options], text=True).splitlines()


GROUPS: dict[str, Callable[[Bench], Iterable[Row | str]]] = {
    "ggml": oracle_rows.ggml,
    "numpy": oracle_rows.paged_fp8,
    "threads": oracle_rows.threads,
    "cells": oracle_rows.cells,
    "generated": oracle_rows.generated,
    "gguf": command_rows.gguf_check,
    "campaign": command_rows.campaign,
    "ptx": ptx_rows,
    "pocl": simulator_rows.pocl,
    "oclgrind": simulator_rows.oclgrind,
    "scaling": simulator_rows.scaling,
    "cores": simulator_rows.cores,
    "token": program_rows.token,
    "attention": program_rows.attention,
    "release": release_rows.release,
    "shrinking": release_rows.shrinking,
}


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    name = model[1] if model else os.uname().machine
    return f"{name}, {len(os.sched_getaffinity(0))} cores; load average {os.getloadavg()[0]:.1f} at the start"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()

    print(f"{hardware()}.\n\n| Work | Ours | Peer | Ratio | Target | |\n|---|---|---|---|---|---|", flush=True)
    failed = False
    for group in arguments.groups:
        try:
            with tempfile.TemporaryDirectory(dir=arguments.build) as scratch:
                for row in GROUPS[group](Bench(arguments.build.resolve(), Path(scratch).resolve(), arguments.quick)):
                    print(row, flush=True)
        except (RuntimeError, subprocess.SubprocessError) as error:
            print(f"| {group} | not measured | | | | |", flush=True)
            print(f"bench: {group}: {error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
