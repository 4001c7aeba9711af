"""Fixtures that select the device of the GPU tests."""

import pytest

from headscarp.gpu.choice import get_torch_device, using

DEVICES = ["cpu", *filter(None, [get_torch_device()])]


@pytest.fixture(params=DEVICES)
def device(request):
    """Run the test with torch on the CPU, and again on the GPU if there is one."""
    return request.param


@pytest.fixture(autouse=True)
def use_cpu_kernels_by_default():
    """Make the CPU kernels the reference, even on a machine that has a GPU."""
    with using(None):
        yield
