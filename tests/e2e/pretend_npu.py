"""An accelerator made of the CPU. Copied to torch_npu.py, it takes the agent down its device paths.

Like a real one, it refuses float64, and operators that mix its tensors with the host's. It says
nothing of a real device's kernels or timing.
"""

import types

import torch
from torch.utils._pytree import tree_leaves, tree_map

torch.utils.rename_privateuse1_backend("npu")
DEVICE = torch.device("npu", 0)
CROSSING = {"copy_", "__getitem__", "__setitem__", "_has_compatible_shallow_copy_type"}


class OnDevice(torch.Tensor):
    device = DEVICE

    def __matmul__(self, other):
        """The fabric stage times one so large that a CPU would need minutes."""
        return torch.matmul(self, other[:, :1] if self.shape == (4096, 4096) else other)

    @classmethod
    def __torch_function__(cls, function, kinds, args=(), options=None):
        name = getattr(function, "__name__", "")
        tensors = [each for each in tree_leaves((args, options)) if torch.is_tensor(each)]
        if name not in CROSSING and any(type(t) is torch.Tensor and t.dim() for t in tensors):
            raise RuntimeError(f"{name} has tensors on both npu and cpu")
        result = super().__torch_function__(function, kinds, args, options)
        if isinstance(result, cls) and name == "double":
            raise TypeError("npu has no float64")
        return result


def moved(tensor, kind):
    with torch._C.DisableTorchFunctionSubclass():
        return tensor.as_subclass(kind) if type(tensor) is not kind else tensor


def is_npu(value):
    return isinstance(value, str | torch.device) and str(value).startswith("npu")


class Placement(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, kinds, args=(), options=None):
        name, options = getattr(function, "__name__", ""), options or {}
        if name == "cpu":
            return moved(args[0], torch.Tensor).clone() if kinds == (OnDevice,) else args[0]
        if name in ("device", "_parse_to") or not any(map(is_npu, (*args, *options.values()))):
            return function(*args, **options)
        args, options = tree_map(lambda each: "cpu" if is_npu(each) else each, (args, options))
        result = function(*args, **options)
        if result.dtype == torch.float64:
            raise TypeError("npu has no float64")
        shares = name == "to" and result is args[0] and not isinstance(result, OnDevice)
        return moved(result.clone() if shares else result, OnDevice)


def on_cpu(owner, name, word):
    real = getattr(owner, name)
    setattr(owner, name, lambda _npu, *args, **options: real(word, *args, **options))


torch.npu = types.SimpleNamespace(
    is_available=lambda: True,
    device_count=lambda: 2,
    set_device=lambda _index: None,
    synchronize=lambda: None,
    get_device_name=lambda _index=0: "Pretend NPU",
    mem_get_info=lambda: (1 << 26, 1 << 26),
    max_memory_allocated=lambda: 1 << 20,
)
npu_fusion_attention = None  # transformers imports it.
torch.__future__.set_overwrite_module_params_on_conversion(True)
on_cpu(torch.distributed, "init_process_group", "gloo")
torch.distributed.barrier = lambda group: torch.distributed.all_reduce(torch.ones(1), group=group)
torch.distributed.batch_isend_irecv = lambda calls: [c.op(c.tensor, c.peer) for c in calls]
on_cpu(torch, "autocast", "cpu")
Placement().__enter__()
