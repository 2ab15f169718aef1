"""Between a state's bytes and the tensors of a model and its optimizer."""

from collections.abc import Mapping

import torch
from safetensors import torch as tensors
from safetensors.numpy import save
from torch import Tensor

from ptm_core.errors import LabError
from ptm_core.nn.network import Memory
from ptm_core.nn.size import parameters as count_parameters
from ptm_core.recipes import architecture
from ptm_core.training.model import PretrainingModel
from ptm_core.training.runs.cache import tokenizer_of
from ptm_core.training.runs.state import State
from ptm_core.training.step import Trainer

MOMENTS = {"exp_avg": "mean", "exp_avg_sq": "square", "step": "count"}
"""AdamW's name for each tensor that it keeps for a weight, and the run file's."""
STORED_TYPES = (torch.float32, torch.float16, torch.bool)


def load_model(state: State, model: PretrainingModel | None = None) -> PretrainingModel:
    """`model`, or a new one, with the weights of `state` if it has any."""
    model = model or PretrainingModel(state.settings, tokenizer_of(state.tokenizer).size)
    if state.weights:
        _copy(dict(model.named_parameters()), tensors.load(state.weights))
    model.teacher_is_learning = 0 < state.step <= model.teacher_steps
    return model


def load_trainer(state: State, trainer: Trainer) -> Trainer:
    model = load_model(state, trainer.model)
    moments, trainer.memory = _load_optimizer(state, model, trainer.device)
    for name, weight in model.named_parameters():
        trainer.optimizer.state[weight] = {k: moments[f"{v}.{name}"] for k, v in MOMENTS.items()}
    return trainer


def dump_trainer(trainer: Trainer) -> tuple[bytes, bytes]:
    """The `weights` and the `optimizer` of a state."""
    weights, state = dict(trainer.model.named_parameters()), trainer.optimizer.state
    kept = {f"{v}.{name}": state[w][k] for name, w in weights.items() for k, v in MOMENTS.items()}
    if memory := trainer.memory:
        kept |= {"memory.states": torch.stack(memory.states), "memory.valid": memory.valid}
    return _dump(weights), _dump(kept)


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
            if tensor.dtype not in STORED_TYPES or not tensor.isfinite().all():
                raise LabError("training.file.tensor", name=name[:80])
    _load_optimizer(state, load_model(state), "cpu")


def _load_optimizer(
    state: State, model: PretrainingModel, device: str
) -> tuple[dict[str, Tensor], Memory | None]:
    moments = {
        f"{moment}.{name}": weight.new_zeros(() if moment == "count" else weight.shape)
        for moment in MOMENTS.values()
        for name, weight in model.named_parameters()
    }
    if not state.optimizer:
        return moments, None
    saved, network, memory = tensors.load(state.optimizer), state.settings.network, None
    if network.memory and state.step:
        states, valid = (saved.pop(f"memory.{k}", torch.empty(0)) for k in ("states", "valid"))
        shape = (state.settings.batch, *valid.shape[-1:])
        shapes = shape, (network.layers, *shape, network.width)
        types = torch.bool, torch.float32
        if (valid.shape, states.shape) != shapes or (valid.dtype, states.dtype) != types:
            raise LabError("training.file.tensor", name="memory")
        memory = Memory(tuple(states.to(device, copy=True)), valid.to(device, copy=True))
    _copy(moments, saved)
    return moments, memory


@torch.no_grad()
def _copy(own: Mapping[str, Tensor], saved: Mapping[str, Tensor]) -> None:
    """Into tensors of our own: where one lies in memory can change how its sums round."""
    for name in sorted(own.keys() ^ saved.keys()):
        raise LabError("training.file.tensor", name=name[:80])
    for name, tensor in own.items():
        if saved[name].shape != tensor.shape or not saved[name].is_floating_point():
            raise LabError("training.file.tensor", name=name)
        tensor.copy_(saved[name])


def _dump(named: Mapping[str, Tensor]) -> bytes:
    return save({name: value.detach().cpu().contiguous().numpy() for name, value in named.items()})
