"""A row of the table, and where its programs and files are."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path
    is_quick: bool  # Tiny sizes, whose figures mean nothing.

    @property
    def command(self) -> Path:
        return self.build / "tile-verify"


@dataclass(frozen=True)
class Row:
    work: str
    ours: str = ""
    peer: str = ""
    ratio: float | None = None
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        ratio = "" if self.ratio is None else f"{self.ratio:.2f}x"
        verdict = {None: "", True: "met", False: "**missed**"}[self.met]
        return f"| {self.work} | {self.ours} | {self.peer} | {ratio} | {self.target} | {verdict} |"


def at_least(work: str, ours: str, peer: str, ratio: float, target: float) -> Row:
    return Row(work, ours, peer, ratio, f"{target:.1f}x", ratio >= target)


def at_most(work: str, ours: str, peer: str, ratio: float, target: float) -> Row:
    return Row(work, ours, peer, ratio, f"at most {target:g}x", ratio <= target)


def millions(values_a_second: float) -> str:
    return f"{values_a_second / 1e6:,.0f} M/s"
