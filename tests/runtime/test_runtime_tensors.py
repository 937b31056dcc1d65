"""Torch tensors and bfloat16 values as arguments. Torch is too large for the suite, so a small stand-in serves."""

import sys
from types import SimpleNamespace

import ml_dtypes
import numpy
import pytest

from scons_ascend.formats.kernel_json import JsonParameter
from scons_ascend.runtime import tensors
from scons_ascend.runtime.values import UnsuitableValue, encode

POINTER = JsonParameter(kind="pointer", size=8)
BFLOAT16 = JsonParameter(kind="struct", type="bfloat16_t", size=2)


class Tensor:
    """Like torch's, it refuses to be an array while it needs gradients, or has a dtype that NumPy lacks."""

    def __init__(self, array, device="cpu", requires_grad=False):
        self.array = array
        self.dtype = f"torch.{array.dtype.name}"
        self.device = SimpleNamespace(type=device)
        self.requires_grad = requires_grad

    def detach(self):
        return Tensor(self.array)

    def view(self, dtype):
        return Tensor(self.array.view(dtype))

    def numpy(self):
        if self.requires_grad or self.array.dtype == ml_dtypes.bfloat16:
            raise TypeError("unsupported")
        return self.array[...]


def from_numpy(array):
    assert array.dtype != ml_dtypes.bfloat16
    return Tensor(array)


@pytest.fixture(autouse=True)
def torch(monkeypatch):
    module = SimpleNamespace(Tensor=Tensor, from_numpy=from_numpy, int16=numpy.int16, bfloat16=ml_dtypes.bfloat16)
    monkeypatch.setitem(sys.modules, "torch", module)


@pytest.mark.parametrize("dtype", [numpy.float32, ml_dtypes.bfloat16])
def test_a_kernel_gets_the_memory_of_a_tensor(dtype):
    values = numpy.ones((2, 3), dtype)
    array = encode(Tensor(values, requires_grad=True), POINTER).array
    assert (array.ctypes.data, array.nbytes) == (values.ctypes.data, values.nbytes)


def test_a_bfloat16_tensor_keeps_its_dtype_on_the_way_to_an_operator_and_back():
    array = tensors.as_array(Tensor(numpy.array([1.5, -2], ml_dtypes.bfloat16)))
    assert array.dtype == ml_dtypes.bfloat16
    tensor = tensors.as_tensor(array)
    assert (tensor.dtype, tensor.array.tolist()) == ("torch.bfloat16", [1.5, -2])


@pytest.mark.parametrize(
    ("value", "parameter", "message"),
    [
        (Tensor(numpy.ones(2), device="npu"), POINTER, r"pass its \.cpu\(\)"),
        (Tensor(numpy.ones((2, 3)).T), POINTER, r"pass its \.contiguous\(\)"),
        (ml_dtypes.bfloat16(1), BFLOAT16._replace(type="half"), "is a bfloat16, and the parameter has the type half"),
    ],
)
def test_unsuitable_values_are_refused(value, parameter, message):
    with pytest.raises(UnsuitableValue, match=message):
        encode(value, parameter)


def test_a_bfloat16_scalar_passes_its_bits():
    assert encode(ml_dtypes.bfloat16(1.5), BFLOAT16).data == b"\xc0\x3f"
