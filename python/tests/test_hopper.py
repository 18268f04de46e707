"""What Triton emits for each GPU: tensor copies, wgmma or tcgen05, and warps with jobs of their own."""

import pytest
import torch
from hopper_kernels import attend, make_room_for_descriptors, matmul
from triton.tools.tensor_descriptor import TensorDescriptor

PRODUCTS = {8: "mma.sync", 9: "wgmma.mma_async", 10: "tcgen05.mma"}


@pytest.fixture(params=[False, True], ids=["plain", "specialized"])
def specialize(request):
    if request.param and torch.cuda.get_device_capability()[0] < 9:
        pytest.skip("warps are specialized from sm_90 on")
    return request.param


@pytest.mark.parametrize("maker", ["host", "device"])
def test_matmul(specialize, maker):
    if specialize and maker == "host" and torch.cuda.get_device_capability()[0] == 9:
        pytest.skip("Triton 3.9 cannot compile this for sm_90 with descriptors that the host made")
    a, b, c = matrices = [torch.randn(shape, device="cuda").half() for shape in [(200, 328), (136, 328), (200, 136)]]
    if maker == "host":
        matrices = map(TensorDescriptor.from_tensor, matrices, [[128, 64], [128, 64], [128, 128]])
    make_room_for_descriptors()
    compiled = matmul[2, 2](*matrices, 200, 136, 328, 128, specialize, num_stages=3)
    torch.testing.assert_close(c, (a.float() @ b.float().T).half(), atol=1e-3, rtol=2e-3)
    assert PRODUCTS[torch.cuda.get_device_capability()[0]] in compiled.asm["ptx"]
    assert ("setmaxnreg" in compiled.asm["ptx"]) == specialize


def test_flash_attention(specialize):
    attend(256, rows=128, SPECIALIZE=specialize, num_stages=2)
