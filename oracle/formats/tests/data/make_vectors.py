"""Writes gguf_types.gguf and two .safetensors files: quantized data, and the values that each format's library gives.

Needs gguf, ml_dtypes, safetensors, torch, bitsandbytes, compressed-tensors, autoawq and auto-gptq; all run on the CPU.
"""

import importlib
import importlib.util
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
np: Any = importlib.import_module("numpy")
torch: Any = importlib.import_module("torch")
Tensors = dict[str, Any]

GGUF_TYPES = "F32 F16 BF16 Q4_0 Q4_1 Q5_0 Q5_1 Q8_0 Q2_K Q3_K Q4_K Q5_K Q6_K IQ4_NL IQ4_XS TQ2_0 MXFP4 NVFP4"
GGUF_TYPES += " IQ1_S IQ1_M IQ2_XXS IQ2_XS IQ2_S IQ3_XXS IQ3_S TQ1_0"


def one_file_of(package: str, relative: str) -> Any:
    """Loads a module without its package, whose __init__ wants a whole inference stack."""
    found = importlib.util.find_spec(package)
    assert found is not None and found.origin is not None
    spec = importlib.util.spec_from_file_location("part", Path(found.origin).parent / relative)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def write_gguf() -> None:
    """Random bytes reach every code and scale, which no quantizer's output does."""
    gguf: Any = importlib.import_module("gguf")
    random = np.random.default_rng(1)
    writer = gguf.GGUFWriter(HERE / "gguf_types.gguf", "llama")
    for name in GGUF_TYPES.split():
        kind = gguf.GGMLQuantizationType[name]
        values, size = gguf.GGML_QUANT_SIZES[kind]
        blocks = random.integers(0, 256, (2, 512 // values * size), dtype=np.uint8)
        writer.add_tensor(name, blocks, raw_dtype=kind)
        with np.errstate(all="ignore"):
            writer.add_tensor(name + ".expected", gguf.dequantize(blocks, kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def words(*shape: int) -> Any:
    return torch.randint(-(2**31), 2**31, shape, dtype=torch.int32)


def awq() -> Tensors:
    packed, zeros, scales = words(64, 3), words(2, 3), torch.randn(2, 24).half()
    expected = one_file_of("awq", "utils/packing_utils.py").dequantize_gemm(packed, zeros, scales, 4, 32)
    return {"packed": packed, "zeros": zeros, "scales": scales, "expected": expected}


def gptq(bits: int, largest_zero: bool) -> Tensors:
    """The layer times an identity is its weights. Positive scales keep the sum from changing a zero's sign."""
    layers = one_file_of("auto_gptq", "nn_modules/qlinear/qlinear_cuda_old.py")
    layer = layers.QuantLinear(bits, 32, 64, 32, bias=False, weight_dtype=torch.float32)
    layer.qweight, layer.qzeros = words(*layer.qweight.shape), words(*layer.qzeros.shape)
    if not largest_zero:
        layer.qzeros &= ~0x11111111
    layer.scales = (torch.rand(2, 32) + 0.01).half().float()
    expected = layer(torch.eye(64)).half()
    return {"packed": layer.qweight, "zeros": layer.qzeros, "scales": layer.scales.half(), "expected": expected}


def bitsandbytes(kind: str, nested: bool) -> Tensors:
    """The sizes end inside a block, and when nested, inside a second block of scales."""
    library: Any = importlib.import_module("bitsandbytes.functional")
    weights = torch.randn(16484 if nested else 1000).bfloat16()
    packed, state = library.quantize_4bit(weights, blocksize=64, quant_type=kind, compress_statistics=nested)
    tensors = {"packed": packed, "absmax": state.absmax, "expected": library.dequantize_4bit(packed, state)}
    if nested:
        tensors["nested_absmax"] = state.state2.absmax
        tensors["nested_codebook"] = state.state2.code
        tensors["nested_offset"] = state.offset.float().reshape(1)
    return tensors


def symmetric_int4() -> Tensors:
    helpers: Any = importlib.import_module("compressed_tensors.compressors.pack_quantized.helpers")
    forward: Any = importlib.import_module("compressed_tensors.quantization.lifecycle.forward")
    packed, scales = words(6, 16), torch.randn(6, 4).half()
    codes = helpers.unpack_from_int32(packed, 4, torch.Size([6, 128]))
    library: Any = importlib.import_module("compressed_tensors.quantization")
    arguments = library.QuantizationArgs(num_bits=4, strategy="group", group_size=32)
    return {"packed": packed, "scales": scales, "expected": forward.dequantize(codes, scales, args=arguments)}


def act_order_gptq(bits: int) -> Tensors:
    layers = one_file_of("auto_gptq", "nn_modules/qlinear/qlinear_cuda.py")
    layer = layers.QuantLinear(bits, 32, 96, 64, bias=False, weight_dtype=torch.float32)
    layer.qweight, layer.qzeros = words(*layer.qweight.shape), words(*layer.qzeros.shape)
    layer.g_idx = layer.g_idx[torch.randperm(96)]
    layer.scales = (torch.rand(3, 64) + 0.01).half().float()
    parts = {"packed": layer.qweight, "zeros": layer.qzeros, "scales": layer.scales.half(), "g_idx": layer.g_idx}
    return {**parts, "expected": layer(torch.eye(96)).half()}


def every_code(name: str, bits: int) -> Tensors:
    codes = np.arange(2**bits, dtype=np.uint8)
    packed = np.packbits(np.unpackbits(codes[:, None], axis=1, count=bits, bitorder="little"), bitorder="little")
    values = codes.view(getattr(importlib.import_module("ml_dtypes"), name)).astype(np.float32)
    return {"packed": torch.from_numpy(packed), "expected": torch.from_numpy(values)}


def save(formats: dict[str, Tensors], file: str) -> None:
    flat = {f"{name}.{part}": t.contiguous().clone() for name, parts in formats.items() for part, t in parts.items()}
    importlib.import_module("safetensors.torch").save_file(flat, HERE / file)


def write_irregular() -> None:
    torch.manual_seed(1)
    formats = {
        **{f"act_order_{bits}": act_order_gptq(bits) for bits in (3, 4)},
        **{f"mxfp6_{kind}": every_code(f"float6_{kind}fn", 6) for kind in ("e2m3", "e3m2")},
        **{kind: every_code(f"float8_{kind}", 8) for kind in ("e4m3fnuz", "e5m2fnuz")},
    }
    save(formats, "irregular.safetensors")


def write_planar() -> None:
    torch.manual_seed(1)
    formats = {
        "awq": awq(),
        "gptq": gptq(4, largest_zero=False),
        **{f"gptq_wrapped_u{bits}": gptq(bits, largest_zero=True) for bits in (2, 4, 8)},
        **{f"bnb_{kind}": bitsandbytes(kind, nested=False) for kind in ("nf4", "fp4")},
        **{f"bnb_{kind}_nested": bitsandbytes(kind, nested=True) for kind in ("nf4", "fp4")},
        "int4": symmetric_int4(),
    }
    save(formats, "planar.safetensors")


if __name__ == "__main__":
    write_gguf()
    write_irregular()
    write_planar()
