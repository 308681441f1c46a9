"""What would make the host wait for a GPU, and what would be copied to one, counted on a CPU.

    for update in traffic_of_updates(run):
        assert update.waits == [] and len(update.copies) <= 2

A CPU stands for both sides, so this keeps its own books. A tensor is on the device if it is one of the model's, went
through `.to(device)`, was made with `device=device`, or was computed from such a tensor. The string "cpu" is the host.
"""

import traceback
from dataclasses import dataclass, field
from itertools import chain

import torch
from lightning.pytorch import Callback
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
READS = {Tensor.cpu, Tensor.numpy, Tensor.tolist, Tensor.__array__}
COPIES = {Tensor.to, torch.tensor, torch.as_tensor, torch.asarray}
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
# Torch's own marks on operations such as `item` and `nonzero`, whose result or its shape depends on the values.
NEEDS_VALUES = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


@dataclass
class Traffic:
    """Each entry names the operation and the line that asked for it."""

    waits: list[str] = field(default_factory=list)  # reads of the device, and copies to it that block
    copies: list[str] = field(default_factory=list)  # from the host to the device


class Counter:
    """Within `with`, adds to `traffic` unless that is None."""

    def __init__(self):
        self.traffic = Traffic()
        self._modes = _Calls(self), _Kernels(self)

    def __enter__(self):
        for mode in self._modes:
            mode.__enter__()
        return self

    def __exit__(self, *error):
        for mode in reversed(self._modes):
            mode.__exit__(*error)

    def note(self, what, waits, copies=False):
        if self.traffic is not None:
            callers = [x for x in traceback.extract_stack() if x.filename != __file__ and "/torch/" not in x.filename]
            entry = f"{what} at {callers[-1].filename}:{callers[-1].lineno}"
            self.traffic.waits += [entry] * waits
            self.traffic.copies += [entry] * copies


def on_device(tensor):
    tensor.untyped_storage().is_on_device = True  # so that its views are too
    return tensor


def is_on_device(tensor):
    return getattr(tensor.untyped_storage(), "is_on_device", False)


def _host_copy(tensor):
    copy = tensor.clone()
    copy.untyped_storage().is_on_device = False
    return copy


class _Calls(TorchFunctionMode):
    """Moves between the two sides, which on a CPU never reach a kernel."""

    def __init__(self, counter):
        super().__init__()
        self.note = counter.note

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        result = function(*args, **kwargs)
        place = next((x for x in (*args[1:], kwargs.get("device")) if isinstance(x, torch.device | str)), None)
        if function in READS or (function is Tensor.to and place == "cpu"):
            if is_on_device(args[0]):
                self.note(function.__name__, waits=True)
                return _host_copy(result) if isinstance(result, Tensor) else result
        elif isinstance(place, torch.device) and isinstance(result, Tensor) and not is_on_device(result):
            if function in COPIES:
                self.note(function.__name__, waits=not kwargs.get("non_blocking"), copies=True)
                result = result.clone()
            on_device(result)
        return result


class _Kernels(TorchDispatchMode):
    """Every kernel, those of the backward pass included."""

    def __init__(self, counter):
        super().__init__()
        self.note = counter.note

    def __torch_dispatch__(self, kernel, types, args=(), kwargs=None):
        result = kernel(*args, **(kwargs or {}))
        inputs = [x for x in tree_leaves((args, kwargs)) if isinstance(x, Tensor)]
        if not any(is_on_device(x) for x in inputs):
            return result
        if kernel.overloadpacket in INDEXING:
            needs_values = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            needs_values = bool(NEEDS_VALUES.intersection(kernel.tags)) and not (kwargs or {}).get("output_size")
        if needs_values:
            self.note(kernel, waits=True)
        # A single number travels with the kernel's arguments. More is copied first, if a GPU accepts it at all.
        has_host_input = any(x.dim() and x.numel() and not is_on_device(x) for x in inputs)
        is_backward = torch._C._current_graph_task_id() >= 0  # whose own new tensors these books miss
        if has_host_input and not is_backward:
            self.note(kernel, waits=True, copies=True)
        for output in tree_leaves(result):
            if isinstance(output, Tensor):
                on_device(output)
        return result


def traffic_of_updates(run):
    """Fit, and give the `Traffic` of every update: from the drawing of its batch to that of the next."""
    counter, updates, draw = Counter(), [], run.source.draw
    counter.traffic = None

    def counted_draw():
        updates.append(Traffic())
        counter.traffic = updates[-1]
        return draw()

    class Bookkeeper(Callback):
        def on_train_start(self, trainer, method):
            for tensor in chain(method.parameters(), method.buffers()):
                on_device(tensor)
            counter.__enter__()

        def on_train_epoch_end(self, *_):
            counter.traffic = None

        on_validation_start = on_train_epoch_end

        def on_train_end(self, *_):
            counter.__exit__(None, None, None)

        on_exception = on_train_end

    run.source.draw = counted_draw
    run.trainer.callbacks.insert(0, Bookkeeper())
    run.fit()
    return updates
