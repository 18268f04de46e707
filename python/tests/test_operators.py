"""PyTorch's own operators on the simulated GPU."""

import pytest
import torch
import torch.nn.functional as F
from small_kernels import double

import tile_verify


def is_written(tensor):
    """Whether a kernel may compute with each element."""
    written = []
    for i in range(tensor.numel()):
        try:
            with tile_verify.simulate():
                double[(1,)](tensor.view(-1)[i:], torch.empty(1, device="cuda"), 1)
            written.append(1)
        except tile_verify.KernelFault as error:
            assert error.faults[0].kind == "uninitialized read"
            written.append(0)
    return written


OPERATORS = {
    "arithmetic": lambda x: (x * 2 + 1).exp() / 3,
    "matmul": lambda x: x @ x.T,
    "sort": lambda x: x.sort(dim=0).values,
    "index": lambda x: x[[2, 0], 1::2],
    "mask": lambda x: x[x > 0],
    "cat": lambda x: torch.cat([x, x.flip(0)[:0], x.flip(0)]),
    "arange": lambda x: torch.arange(4, device=x.device) * x,
    "out": lambda x: torch.add(x, 1, out=torch.empty(0, device=x.device)),
    "half_softmax": lambda x: x.half().softmax(-1, dtype=torch.float32),
    "layer_norm": lambda x: F.layer_norm(x, (4,)),
    "rms_norm": lambda x: F.rms_norm(x, (4,)),
    "attention": lambda x: F.scaled_dot_product_attention(*[x[None, None]] * 3, is_causal=True),
    "convolution": lambda x: F.conv2d(x[None, None], x[None, None, :2, :2]),
    "fp8": lambda x: x.to(torch.float8_e4m3fn).float(),
    "conjugate": lambda x: torch.complex(x, x).conj().contiguous().resolve_conj().imag,
    "foreach": lambda x: torch._foreach_add([x, x], 1)[1],
}


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_and_its_gradient_agree_with_the_cpu(name):
    has_gradient = name not in ("out", "fp8")
    host = torch.linspace(-1, 2, 12).view(3, 4).requires_grad_(has_gradient)
    device = host.detach().cuda().requires_grad_(has_gradient)
    expected, actual = OPERATORS[name](host), OPERATORS[name](device)
    assert actual.is_cuda
    torch.testing.assert_close(actual.cpu(), expected)
    if has_gradient:
        expected.square().sum().backward()
        actual.square().sum().backward()
        assert device.grad.is_cuda
        torch.testing.assert_close(device.grad.cpu(), host.grad, atol=1e-3, rtol=1e-3)


def pick(*indices):
    return torch.tensor(indices, device="cuda")


WRITES = {
    "slice": (lambda x: x[1:3].fill_(1), [0, 1, 1, 0, 0, 0]),
    "stride": (lambda x: x[::2].copy_(torch.ones(3)), [1, 0, 1, 0, 1, 0]),
    "columns": (lambda x: x.view(2, 3)[:, 1:].zero_(), [0, 1, 1, 0, 1, 1]),
    "index": (lambda x: x.view(3, 2).__setitem__(pick(-1, 0), 1), [1, 1, 0, 0, 1, 1]),
    "second_axis": (lambda x: x.view(2, 3).__setitem__((slice(None), pick(2)), 1), [0, 0, 1, 0, 0, 1]),
    "mask": (lambda x: x.masked_fill_(pick(0, 1, 0, 0, 0, 1).bool(), torch.nan), [0, 1, 0, 0, 0, 1]),
    "scatter": (lambda x: x.scatter_(0, pick(3, 4), torch.tensor([0.0, 1.0]).cuda()), [0, 0, 0, 1, 1, 0]),
    "copy_of_unwritten": (lambda x: (x[:2].fill_(1), x[3:].copy_(x[:3])), [1, 1, 0, 1, 1, 0]),
}


@pytest.mark.parametrize("name", WRITES)
def test_only_what_an_operator_writes_counts_as_written(name):
    write, expected = WRITES[name]
    x = torch.empty(6, device="cuda")
    write(x)
    assert is_written(x) == expected


def test_unwritten_memory_reads_as_nan():
    x = torch.empty(4, device="cuda")
    x[1] = 5
    assert x.isnan().tolist() == [True, False, True, True]


def test_a_huge_pool_costs_only_the_pages_used():
    pool = torch.empty(2**22, 1024, dtype=torch.float16, device="cuda")
    pool[pick(2**22 - 1, 7)] = 3.0
    assert pool[pick(7, 2**22 - 1)].float().sum().item() == 3 * 2048
    resident = next(line for line in open("/proc/self/status") if line.startswith("VmRSS"))
    assert int(resident.split()[1]) * 1024 < pool.nbytes / 2


def test_random_numbers_follow_the_cuda_generator():
    draws = []
    for _ in range(2):
        torch.cuda.manual_seed(3)
        draws += [torch.randn(4, device="cuda").tolist() for _ in range(2)]
    assert draws[0] != draws[1] and draws[:2] == draws[2:]
    own = [torch.rand(4, device="cuda", generator=torch.Generator("cuda").manual_seed(1)).tolist() for _ in range(2)]
    assert own[0] == own[1]


@pytest.mark.parametrize("waits", [True, False])
def test_an_operator_races_with_another_stream(waits):
    x, y, side = torch.ones(8, device="cuda"), torch.empty(8, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    try:
        with tile_verify.simulate() as run:
            with torch.cuda.stream(side):
                double[(1,)](x, y, 8)
            if waits:
                torch.cuda.current_stream().wait_stream(side)
            assert y.sum().item() == 16
    except tile_verify.KernelFault:
        torch.cuda.synchronize()
    assert [(fault.kind, fault.buffer) for fault in run.faults] == ([] if waits else [("global memory race", "y")])


def test_an_operator_that_only_cuda_has_is_no_verdict():
    x = torch.ones(1, 1, 4, 4, device="cuda")
    with pytest.raises(tile_verify.NoVerdict, match="cudnn_convolution"), tile_verify.simulate():
        torch.cudnn_convolution(x, x, [0, 0], [1, 1], [1, 1], 1, False, False, False)
