"""Hypothesis strategies over tile-verify's generator. Each gives a `Case`, and shrinks with its sizes.

A size is an integer, a `range`, a list of choices, or an expression over the other sizes. A type is a name such as
"bf16", or NumPy's or PyTorch's dtype.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from hypothesis import currently_in_test_context, reject
from hypothesis import strategies as st

from . import _native
from ._arrays import type_name
from ._cases import Case, Description, open_description

Size = int | str | Sequence[int]
Keys = dict[str, Any]

_DATA = {"role": "data"}


def _discard() -> None:
    if currently_in_test_context():
        reject()


def _drawn_from(description: _native.Description) -> st.SearchStrategy[Case]:
    @st.composite
    def cases(draw: st.DrawFn) -> Case:
        def choose(last: int, favoured: list[int]) -> int:
            anywhere = st.integers(0, last)
            return draw(anywhere | st.sampled_from(favoured) if len(favoured) > 1 else anywhere)

        recipe = draw(st.sampled_from(range(description.recipes)))
        is_plain = draw(st.sampled_from([True] + [False] * 7))  # Pages in order, and ordinary values.
        drawn = description.draw(choose, draw(st.integers(0, 2**32 - 1)), is_plain, recipe)
        if drawn is None:
            reject()
        return Case._of(drawn, _discard)

    return cases()


def cases(description: Description) -> st.SearchStrategy[Case]:
    """Those of a family, a consumer or a quantizer: a file, or a dict of the same keys."""
    return _drawn_from(open_description(description))


def _variable(size: Size) -> Any:
    if isinstance(size, range) and size.step == 1:
        return {"min": size.start, "max": size.stop - 1}
    return size if isinstance(size, int | str) else list(size)


def _variables(**sizes: Size) -> Keys:
    return {name: _variable(size) for name, size in sizes.items()}


def _paged(layout: str, batch: Size, length: range, page_size: Size, pages: Size | None) -> tuple[Keys, Keys, Keys]:
    """The variables, the buffers and the operand's keys that every pool of a batch shares."""
    variables = {
        **_variables(batch=batch, page_size=1 if layout == "sglang" else page_size),
        "lengths": {"count": "batch", "min": length.start, "max": length.stop - 1},
        "max_len": "max(max(lengths), 1)",
        "columns": "ceil_div(max_len, page_size)",
        "pages": "batch * columns + 2" if pages is None else _variable(pages),
    }
    buffers: Keys = {"table": {"role": "page_table"}, "lens": {"type": "i32", "values": "lengths"}}
    keys = {"layout": layout, "pages": "pages", "table": "table", "lengths": "lens"}
    if layout != "sglang":
        keys["page_size"] = "page_size"
    if layout.startswith("flashinfer"):
        buffers["indptr"] = {"role": "totals", "of": "ceil_div(lengths, page_size)"}
        buffers["last_page_len"] = {"type": "i32", "values": "(lengths - 1) % page_size + 1"}
        keys["indptr"] = "indptr"
    return variables, buffers, keys


def paged_batches(
    layout: str = "vllm_nhd",
    *,
    dtype: Any = "f16",
    output_dtype: Any = None,
    batch: Size = range(1, 4),
    length: range = range(1, 71),
    heads: Size = (1, 2),
    head_size: Size = 64,
    page_size: Size = 16,
    pages: Size | None = None,
) -> st.SearchStrategy[Case]:
    """A gather of `pool` through `table` and `lens` into [batch, max_len, heads, head_size], with 0 past a length."""
    variables, buffers, keys = _paged(layout, batch, length, page_size, pages)
    stored = type_name(dtype)
    return cases(
        {
            "variables": {**variables, **_variables(heads=heads, head_size=head_size)},
            "space": [["b", "batch"], ["s", "max_len"], ["h", "heads"], ["d", "head_size"]],
            "buffers": {"pool": _DATA, **buffers},
            "operand": {**keys, "buffer": "pool", "type": stored},
            "output": {"type": type_name(output_dtype or (stored if stored in ("f16", "bf16") else "f32"))},
        }
    )


def paged_attention(
    layout: str = "vllm_nhd",
    *,
    dtype: Any = "f16",
    cache_dtype: Any = None,
    batch: Size = range(1, 4),
    length: range = range(1, 71),
    queries: int | None = None,
    kv_heads: Size = (1, 2),
    group: Size = (1, 2, 3),
    head_size: Size = 64,
    page_size: Size = 16,
    pages: Size | None = None,
    unused: str = "nan",
    precision: Mapping[str, str] | None = None,
    **attention: Any,
) -> st.SearchStrategy[Case]:
    """Probes of attention over `q`, the pools `k` and `v`, `table`, `lens` and `query_starts`.

    With `queries`, each sequence has up to that many causal queries, end to end. Other keys are a consumer's.
    """
    variables, buffers, keys = _paged(layout, batch, length, page_size, pages)
    variables |= _variables(kv_heads=kv_heads, group=group, head_size=head_size, heads="kv_heads * group")
    variables["wanted_queries"] = {"count": "batch", "min": 1, "max": queries or 1}
    variables["query_counts"] = "min(wanted_queries, lengths)" if queries else "wanted_queries"
    variables["max_queries"] = "max(query_counts)"
    pool = {"role": "data", "unused": unused}
    buffers |= {"q": _DATA, "k": pool, "v": pool, "query_starts": {"role": "totals", "of": "query_counts"}}
    operation: Keys = {name: name for name in ("batch", "heads", "kv_heads", "head_size")}
    operation |= {"positions": "max_len", "q": {"format": type_name(dtype), "buffer": "q"}}
    if queries:
        packed = {"layout": "packed", "buffer": "q", "type": type_name(dtype), "totals": "query_starts"}
        operation |= {"queries": "max_queries", "causal": True, "q": packed}
    for name in "kv":
        own_layout = f"{layout}_{name}" if layout == "vllm_old" else layout
        operation[name] = {**keys, "layout": own_layout, "buffer": name, "type": type_name(cache_dtype or dtype)}
    return cases(
        {
            "variables": variables,
            "buffers": buffers,
            "attention": operation | attention,
            "output": {"type": type_name(dtype)},
            "precision": dict(precision or {}),
        }
    )


def _weights(format: str, options: Keys) -> tuple[Keys, Keys]:
    """The buffers, and the operand."""
    parts = _native.format_parts(format)
    return {name: _DATA for name in ("w", *parts)}, {"format": format, "buffer": "w", **options}


def quantized_weights(
    format: str, *, n: Size = (8, 16, 24), k: Size = (256, 512), output_dtype: Any = "f32", **options: Any
) -> st.SearchStrategy[Case]:
    """The decoding of `w`, and the format's other buffers, into [n, k]; for GPTQ and AWQ, into [k, n]."""
    buffers, operand = _weights(format, options)
    space = [["n", "n"], ["k", "k"]]
    return cases(
        {
            "variables": _variables(n=n, k=k),
            "space": space[::-1] if format.lower().startswith(("gptq", "awq")) else space,
            "buffers": buffers,
            "operand": operand,
            "output": {"type": type_name(output_dtype)},
        }
    )


def matmuls(
    format: str = "f16",
    *,
    dtype: Any = "f16",
    m: Size = range(1, 5),
    n: Size = (8, 16, 24),
    k: Size = (256, 512),
    precision: Mapping[str, str] | None = None,
    **options: Any,
) -> st.SearchStrategy[Case]:
    """Probes of [m, n] = `x` @ `w`.T, where `w` is in a named format."""
    buffers, operand = _weights(format, options)
    return cases(
        {
            "variables": _variables(m=m, n=n, k=k),
            "buffers": {"x": _DATA, **buffers},
            "matmul": {"m": "m", "n": "n", "k": "k", "x": {"format": type_name(dtype), "buffer": "x"}, "w": operand},
            "output": {"type": type_name(dtype)},
            "precision": dict(precision or {}),
        }
    )
