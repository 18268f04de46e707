"""Expected values, comparison and decoding, held to NumPy and ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
import torch

import tile_verify

GATHER = {
    "space": [["b", 2], ["s", 7], ["d", 8]],
    "operand": {
        **{"layout": "vllm_nhd", "buffer": "pool", "type": "e4m3", "pages": 5, "page_size": 4},
        **{"table": "table", "lengths": "lens", "scales": [0.25]},
    },
    "output": {"type": "bf16"},
}
POOL = np.random.default_rng(0).normal(size=(5, 4, 8)).astype(ml_dtypes.float8_e4m3fn)
TABLE, LENS = np.array([[4, 0], [2, 3]]), np.array([7, 3], np.int32)


def gathered(table):
    values = POOL[table].reshape(2, 8, 8)[:, :7].astype(np.float32) / 4
    return np.where(np.arange(7)[:, None] < LENS[:, None, None], values, 0).astype(ml_dtypes.bfloat16)


@pytest.fixture
def case():
    return tile_verify.Case(GATHER, pool=POOL, table=TABLE, lens=LENS)


def test_expected_values_are_numpys(case):
    assert case.expected().dtype == ml_dtypes.bfloat16
    np.testing.assert_array_equal(case.expected(), gathered(TABLE))
    case.check(gathered(TABLE))


@pytest.mark.parametrize(
    "spelled",
    [np.asfortranarray(TABLE), TABLE.astype(">i4"), TABLE.tolist(), torch.tensor(TABLE.T.copy()).T, "cuda"],
    ids=["by column", "big-endian", "a list", "a view", "on the device"],
)
def test_an_array_means_the_same_however_it_is_stored(spelled):
    table = torch.tensor(TABLE, device="cuda") if isinstance(spelled, str) else spelled
    tile_verify.Case(GATHER, pool=POOL, table=table, lens=LENS).check(gathered(TABLE))


def test_tensors_have_their_types_and_shapes(case):
    t = case.tensors("cpu")
    assert (t.pool.dtype, t.pool.shape, t.table.dtype) == (torch.float8_e4m3fn, (5, 4, 8), torch.int64)
    assert (t.output.dtype, t.output.shape, t.table.tolist()) == (torch.bfloat16, (2, 7, 8), TABLE.tolist())
    case.check(torch.from_numpy(gathered(TABLE).astype(np.float32)).bfloat16())


def test_a_wrong_output_is_diagnosed_and_drawn(case):
    wrong = gathered(np.array([[4, 1], [2, 3]]))
    with pytest.raises(tile_verify.WrongValues, match=r"b=0, s=4") as caught:
        case.check(wrong)
    assert caught.value.cause == "another page"
    assert case.picture(wrong).html != case.picture().html
    assert case.picture()._repr_html_().count("<") == 2


def test_a_cell_is_explained_and_a_case_saved(case, tmp_path):
    assert "table[0, 1] = 0" in case.explain(0, 5, 2)
    case.save(tmp_path / "case.json")
    tile_verify.Case(tmp_path / "case.json").check(gathered(TABLE))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda case: case.check(gathered(TABLE).astype(np.float16)), "must be bfloat16"),
        (lambda case: case.check(gathered(TABLE)[:1]), r"\[2, 7, 8\], and is bfloat16 \[1, 7, 8\]"),
        (lambda case: case.check(None), "an array is needed"),
        (lambda case: case.check(), "0 are given"),
        (lambda case: case.explain(0, 7, 0), "along s, 7"),
        (lambda case: case.expected("lse"), "no output 'lse'"),
        (lambda case: tile_verify.Case(GATHER, pool=POOL[:2], table=TABLE, lens=LENS), "pool"),
        (lambda case: tile_verify.Case("missing.json"), "missing.json"),
        (lambda case: tile_verify.decode("q4_9", b"", [32]), "q4_9"),
    ],
)
def test_a_mistake_is_named(case, mistake, words):
    with pytest.raises(tile_verify.BadInput, match=words):
        mistake(case)


def test_formats_decode_as_their_formulas():
    codes = np.arange(-32, 32, dtype=np.int8).reshape(2, 32)
    blocks = b"".join(np.float16(scale).tobytes() + row.tobytes() for scale, row in zip((0.5, 3), codes, strict=True))
    np.testing.assert_array_equal(tile_verify.decode("q8_0", blocks, (2, 32)), codes * np.array([[0.5], [3]]))
    scales = np.array([[1, 2], [4, 8]], np.float32)
    decoded = tile_verify.decode("grouped", codes, (2, 32), scales=scales, group=16)
    np.testing.assert_array_equal(decoded, codes * scales.repeat(16, 1))
