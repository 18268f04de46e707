"""The oracle: one case, what it must give, and whether an output is that."""

import html
import json
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from . import _arrays, _native
from ._gpu import scopes

if TYPE_CHECKING:
    import torch

Description = Mapping[str, Any] | str | os.PathLike[str]


class WrongValues(AssertionError):
    """An output is not what the case must give."""

    cause = ""  # Such as "another page". Empty where no single one was found.


@dataclass(frozen=True)
class Picture:
    """A whole HTML page, which a notebook shows."""

    html: str

    def _repr_html_(self) -> str:
        return f'<iframe sandbox srcdoc="{html.escape(self.html)}" style="width:100%;height:40em;border:0"></iframe>'


def open_description(description: Description) -> _native.Description:
    if isinstance(description, Mapping):
        return _native.Description.parse(json.dumps({"version": 1, **description}, default=_plain))
    return _native.Description.load(description)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


def _with_arrays(description: Description, arrays: Mapping[str, Any], folder: Path) -> Description:
    """As .npy files, from which a layout learns the type of its indices."""
    if not isinstance(description, Mapping):
        raise _native.BadInput("arrays can be added to a description that is a dict, and this is a file")
    buffers = dict(description.get("buffers", {}))
    for number, (name, array) in enumerate(arrays.items()):
        values = _arrays.as_numpy(array)
        np.save(folder / f"{number}.npy", values if values.dtype.kind in "iu" else _arrays.as_bytes(values))
        buffers[name] = {"file": folder / f"{number}.npy"}
    return {**description, "buffers": buffers}


class Case:
    """One case: a file, or a dict of the same keys. `arrays` become its buffers, by name."""

    # A strategy's case that judges nothing is only a poor draw, and Hypothesis complains if all are.
    _discard: Callable[[], None] | None = None

    def __init__(self, description: Description, /, **arrays: Any) -> None:
        with tempfile.TemporaryDirectory() as folder:
            opened = open_description(_with_arrays(description, arrays, Path(folder)) if arrays else description)
            drawn = opened.draw(lambda last, favoured: 0, 0, False, 0) if opened.is_one_case else None
        if drawn is None:
            raise _native.BadInput("this is a family of cases; tile_verify.strategies.cases() draws from one")
        self._drawn = drawn

    @classmethod
    def _of(cls, drawn: _native.Drawn, discard: Callable[[], None]) -> "Case":
        case = cls.__new__(cls)
        case._drawn, case._discard = drawn, discard
        return case

    def __repr__(self) -> str:
        return f"Case({self._drawn.text})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    @property
    def variables(self) -> dict[str, int]:
        """Those of its family whose value is one integer."""
        return self._drawn.variables

    def _all_arrays(self) -> dict[str, _native.Array]:
        specimen = self._drawn.specimen
        return {array.name: array for array in specimen.inputs() + specimen.outputs()}

    def arrays(self) -> SimpleNamespace:
        """Its buffers, its outputs as they are before the kernel runs, and its integer variables, by name."""
        made = {name: _arrays.to_numpy(array) for name, array in self._all_arrays().items()}
        return SimpleNamespace(**{**self.variables, **made})

    def tensors(self, device: "str | torch.device" = "cuda") -> SimpleNamespace:
        """The same for PyTorch. Past 64 MiB, a pool's unused memory is left unwritten in place of NaN."""
        made = {name: _arrays.to_torch(array, device) for name, array in self._all_arrays().items()}
        return SimpleNamespace(**{**self.variables, **made})

    def _output_number(self, name: str | None) -> int:
        names = [array.name for array in self._drawn.specimen.outputs()]
        if name is not None and name not in names:
            raise _native.BadInput(f"there is no output '{name}'; the case has {', '.join(names)}")
        return names.index(name) if name is not None else 0

    def expected(self, output: str | None = None) -> npt.NDArray[Any]:
        """A read's or a quantizer's exact output, or a consumer's reference as float64."""
        specimen, number = self._drawn.specimen, self._output_number(output)
        array = specimen.outputs()[number]
        if references := specimen.references():
            return np.reshape(references[number][0], array.shape)
        values = np.empty(array.shape, _arrays.numpy_type(array.type))
        specimen.write_expected(number, _arrays.as_bytes(values))
        return values

    def bound(self, output: str | None = None) -> npt.NDArray[np.float64]:
        """On each element's error before it is rounded to the output's type. A read's is 0."""
        specimen, number = self._drawn.specimen, self._output_number(output)
        shape = specimen.outputs()[number].shape
        return np.reshape(references[number][1], shape) if (references := specimen.references()) else np.zeros(shape)

    def _output_bytes(self, outputs: Sequence[Any]) -> list[_arrays.Bytes]:
        wanted = self._drawn.specimen.outputs()
        if len(outputs) != len(wanted):
            names = ", ".join(array.name for array in wanted)
            raise _native.BadInput(f"the case's outputs are [{names}], and {len(outputs)} are given")
        given = [_arrays.as_numpy(output) for output in outputs]
        for array, values in zip(wanted, given, strict=True):
            dtype = _arrays.numpy_type(array.type)
            if values.dtype not in (dtype, np.uint8) or values.nbytes != array.size:
                raise _native.BadInput(
                    f"'{array.name}' must be {dtype} {array.shape}, and is {values.dtype} {list(values.shape)}"
                )
        return [_arrays.as_bytes(values) for values in given]

    def check(self, *outputs: Any) -> None:
        """Raises WrongValues, with a diagnosis, unless these are right. Their order matters, and not their shapes."""
        __tracebackhide__ = True
        scopes.raise_findings()
        passed, failed, cause, report = self._drawn.specimen.compare(self._output_bytes(outputs))
        if failed:
            error = WrongValues(report.rstrip() + (f"\n  with      {self._drawn.text}" if self._drawn.text else ""))
            error.cause = cause
            raise error
        if not passed:
            if self._discard:
                self._discard()
            raise scopes.NoVerdict(report.rstrip())

    def explain(self, *cell: int) -> str:
        """How one cell of a read gets its value."""
        return self._drawn.specimen.explain(cell)

    def picture(self, output: Any = None) -> Picture:
        """Of a read, with the wrong cells of `output` marked."""
        return Picture(self._drawn.specimen.draw(None if output is None else self._output_bytes([output])[0]))

    def save(self, file: str | os.PathLike[str]) -> None:
        """As a file that `Case` and the command line read."""
        self._drawn.specimen.save(file)


def formats() -> list[str]:
    """The names that `decode` takes."""
    return _native.format_names()


def decode(format: str, data: Any, shape: Sequence[int], **parts: Any) -> npt.NDArray[np.float32]:
    """The values of a named format. `parts` are its other buffers, such as `scales`, and options, such as `group`."""
    options = {
        key: value for key, value in parts.items() if key in ("group", "type", "bits", "scale_type", "swizzled_scales")
    }
    buffers = {key: value for key, value in parts.items() if key not in options}
    description = {
        "space": [[f"axis{number}", extent] for number, extent in enumerate(shape)],
        "operand": {"format": format, "buffer": "data", **options, **{name: name for name in buffers}},
    }
    return Case(description, data=data, **buffers).expected()
