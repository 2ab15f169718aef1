"""Between a state's bytes and live tensors."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from safetensors import torch as tensors
from safetensors.numpy import save
from torch import Tensor, nn

from ptm_core.errors import LabError
from ptm_core.nn.network import Memory
from ptm_core.nn.size import parameters as count_parameters
from ptm_core.recipes import architecture
from ptm_core.training.losses import Learner, make_learner
from ptm_core.training.optimizer import fresh_moments
from ptm_core.training.prepared import tokenizer_of
from ptm_core.training.state import State


@dataclass
class Live:
    """What a step changes."""

    learner: Learner
    parameters: dict[str, nn.Parameter]
    moments: dict[str, Tensor]
    memory: Memory | None

    @classmethod
    def of(cls, state: State, device: str = "cpu") -> "Live":
        """The tensors of `state`; or untrained ones, if it has not begun."""
        learner = learner_of(state).to(device)
        parameters = dict(learner.named_parameters())
        moments = fresh_moments(parameters)
        saved = tensors.load(state.optimizer) if state.optimizer else moments
        memory = _take_memory(state, saved, device)
        _fill(moments, saved)
        return cls(learner, parameters, moments, memory)

    def freeze(self) -> tuple[bytes, bytes]:
        """The `weights` and the `optimizer` of a state."""
        carried = dict(self.moments)
        if self.memory is not None:
            carried["memory.states"] = torch.stack(self.memory.states)
            carried["memory.valid"] = self.memory.valid
        return _pack(self.parameters), _pack(carried)


def _pack(named: Mapping[str, Tensor]) -> bytes:
    return save(
        {name: tensor.detach().cpu().contiguous().numpy() for name, tensor in named.items()}
    )


def learner_of(state: State) -> Learner:
    learner = make_learner(state.settings, tokenizer_of(state.tokenizer).size)
    if state.weights:
        _fill(dict(learner.named_parameters()), tensors.load(state.weights))
    return learner


@torch.no_grad()
def _fill(own: Mapping[str, Tensor], saved: Mapping[str, Tensor]) -> None:
    """Copy into tensors of our own: where one lies in memory can change how its sums round."""
    for name in sorted(own.keys() ^ saved.keys()):
        raise LabError("training.file.tensor", name=name[:80])
    for name, tensor in own.items():
        if saved[name].shape != tensor.shape or not saved[name].is_floating_point():
            raise LabError("training.file.tensor", name=name)
        tensor.copy_(saved[name])


def _take_memory(state: State, saved: dict[str, Tensor], device: str) -> Memory | None:
    network = state.settings.network
    if not (network.memory and state.step):
        return None
    states, valid = saved.pop("memory.states", None), saved.pop("memory.valid", None)
    if (
        states is None
        or valid is None
        or (states.dtype, valid.dtype, valid.dim()) != (torch.float32, torch.bool, 2)
        or states.shape != (network.layers, state.settings.batch, valid.shape[1], network.width)
        or len(valid) != state.settings.batch
    ):
        raise LabError("training.file.tensor", name="memory")
    return Memory(tuple(states.to(device, copy=True)), valid.to(device, copy=True))


def check(state: State) -> None:
    """Refuse a state whose tensors are not those of its settings, or are not numbers."""
    size = tokenizer_of(state.tokenizer).size
    if size > state.settings.max_vocab:
        raise LabError("text.damaged_tokenizer")
    # Before anything is built, so that a small file cannot ask for a great deal of memory.
    if len(state.weights) < count_parameters(architecture(state.settings, size)).total:
        raise LabError("training.file.tensor", name="weights")
    for packed in filter(None, (state.weights, state.optimizer)):
        for name, tensor in tensors.load(packed).items():
            if tensor.dtype not in _STORED or not tensor.isfinite().all():
                raise LabError("training.file.tensor", name=name[:80])
    Live.of(state) if state.optimizer else learner_of(state)


_STORED = (torch.float32, torch.float16, torch.bool)
