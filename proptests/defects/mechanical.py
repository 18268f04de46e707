"""Small changes to operators, constants and clamps, chosen by a seed and not by anyone's idea of a bug."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .patch import ROOT, Patch

SOURCES = ("gpu/device/include/**/*.hpp", "gpu/kernels/api/*/*_kernel.hpp", "gpu/kernels/api/*/trace.hpp")

_ARGUMENT = r"((?:[^(),]|\((?:[^()]|\([^()]*\))*\))+)"
_SWAPS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "&&": "||", "||": "&&"}
_SWAPS |= {"+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "<<": ">>", ">>": "<<", "&": "|", "|": "&", "+=": "-="}
RULES = [
    *((f" {re.escape(old)} ", f" {new} ") for old, new in _SWAPS.items()),
    (r" [+-] 1\b(?!\.)", ""),
    (r"(?<=[ (])0(?=[;,)])", "1"),
    (r"(?<=[ (])1(?=[;,)])", "2"),
    (r"\bquotient_up\(", "quotient("),
    (rf"\b(?:\w+::)*(?:lesser|greater)\({_ARGUMENT},{_ARGUMENT}\)", r"(\1)"),
    (rf"\b(?:\w+::)*clamped\({_ARGUMENT},{_ARGUMENT},{_ARGUMENT}\)", r"(\1)"),
]


@dataclass(frozen=True)
class Mutation:
    file: str
    number: int  # Of the line, from 1.
    before: str
    after: str

    @property
    def name(self) -> str:
        """It outlives changes to other lines."""
        return hashlib.sha256(f"{self.file} {self.before} {self.after}".encode()).hexdigest()[:6]

    @property
    def patch(self) -> Patch:
        hunk = f"@@ -{self.number} +{self.number} @@\n-{self.before}\n+{self.after}\n"
        return Patch(self.name, f"--- a/{self.file}\n+++ b/{self.file}\n{hunk}")


def _host_lines(text: str) -> Iterator[tuple[int, str]]:
    """Leaves out what only nvcc compiles, since the host backend cannot see it."""
    for_nvcc = False
    for number, line in enumerate(text.splitlines(), start=1):
        if line.startswith(("#if", "#else", "#endif")):
            for_nvcc = line.startswith("#ifdef __CUDA")
        elif not for_nvcc and not line.startswith("#"):
            yield number, line


def _changes_of(line: str) -> Iterator[str]:
    code = re.split(r'//|"', line, maxsplit=1)[0]
    for pattern, replacement in RULES:
        for match in re.finditer(pattern, code):
            yield line[: match.start()] + match.expand(replacement) + line[match.end() :]


def mutations(seed: int) -> list[Mutation]:
    """All of them, in the seed's order."""
    found = {
        mutation.name: mutation
        for pattern in SOURCES
        for path in ROOT.glob(pattern)
        for number, line in _host_lines(path.read_text())
        for mutation in (Mutation(str(path.relative_to(ROOT)), number, line, after) for after in _changes_of(line))
    }
    return [found[name] for name in sorted(found, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())]
