"""A fake torch device that computes on the CPU, rejects mixed devices as a GPU does, and can inject faults."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

FAKE_DEVICE = "meta"
_TRANSFER_OPERATIONS = torch.ops.aten._to_copy, torch.ops.aten.to


class _DeviceTensor(torch.Tensor):
    """A wrapper for a CPU tensor that reports the fake device. Like a GPU tensor, it cannot be converted to numpy."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, data):
        with torch.inference_mode(False):
            wrapper = cls._make_wrapper_subclass(cls, data.shape, data.stride(), dtype=data.dtype, device=FAKE_DEVICE)
        wrapper.cpu_tensor = data
        return wrapper

    @classmethod
    def __torch_dispatch__(cls, *_):
        raise AssertionError("The fake device was used outside its FakeGpu context, or from another thread.")

    def tolist(self):
        return self.cpu_tensor.tolist()


class FakeGpu(TorchDispatchMode):
    """A context in which the calling thread can use `FAKE_DEVICE`.

    Allocating a tensor of more than `max_tensor_bytes` raises `torch.OutOfMemoryError`. Every new tensor on the device
    is replaced by `result_hook(operation_name, tensor)`.
    """

    def __init__(self, max_tensor_bytes=2**40, result_hook=lambda operation_name, result: result):
        super().__init__()
        self.max_tensor_bytes = max_tensor_bytes
        self.result_hook = result_hook
        self.out_of_memory_count = 0

    def __torch_dispatch__(self, operation, _, args=(), kwargs=None):
        leaves = tree_leaves((args, kwargs))
        tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
        target_devices = [leaf for leaf in leaves if isinstance(leaf, torch.device)]
        has_device_input = any(isinstance(tensor, _DeviceTensor) for tensor in tensors)
        if has_device_input and operation.overloadpacket not in _TRANSFER_OPERATIONS:
            # As with CUDA, a CPU tensor is allowed only if it is a scalar.
            is_valid = all(isinstance(tensor, _DeviceTensor) or not tensor.dim() for tensor in tensors)
            assert is_valid, f"{operation} mixes devices."

        args, kwargs = tree_map_only(
            (_DeviceTensor, torch.device),
            lambda leaf: leaf.cpu_tensor if isinstance(leaf, _DeviceTensor) else torch.device("cpu"),
            (args, kwargs or {}),
        )
        result = operation(*args, **kwargs)
        is_result_on_device = target_devices[0].type == FAKE_DEVICE if target_devices else has_device_input
        if not is_result_on_device:
            return result
        return tree_map_only(torch.Tensor, lambda tensor: self._wrap_result(operation, tensor), result)

    def _wrap_result(self, operation, result):
        is_new_tensor = not any(returned.alias_info for returned in operation._schema.returns)
        if is_new_tensor:
            if result.nbytes > self.max_tensor_bytes:
                self.out_of_memory_count += 1
                raise torch.OutOfMemoryError("CUDA out of memory.")
            result = self.result_hook(operation.overloadpacket.__name__, result)
        return _DeviceTensor(result)
