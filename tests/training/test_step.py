"""The step and the three losses, against their formulas."""

import copy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn import functional

import ptm_core
from ptm_core.objectives import Draw
from ptm_core.recipes import RECIPES
from ptm_core.training import advance, losses, restore, training_examples
from ptm_core.training.batches import collate
from ptm_core.training.loader import Loader
from ptm_core.training.losses import compute_losses, sample
from ptm_core.training.runs.cache import tokenized
from ptm_core.training.runs.loop import Run
from ptm_core.training.step import Trainer, lr_schedule


@pytest.fixture
def trainer(small):
    def make(recipe, device="cpu", **changes):
        state = advance(small(recipe, **changes), 0)
        return Trainer(Loader(state.settings, tokenized(state.corpus, state.tokenizer)), device)

    return make


def values(found):
    return {name: (loss.weight, loss.value.item()) for name, loss in found.items()}


def near(weight, value):
    return weight, pytest.approx(value.item(), abs=1e-5)


def test_berts_steps_equal_a_loop_with_no_speed_up_and_adamw_written_out(trainer):
    ours = trainer("bert", weight_decay=0.3)
    model = copy.deepcopy(ours.model)
    network, moments = model.network, dict.fromkeys(model.parameters(), (0, 0))
    for step in range(3):
        batch = collate(ours.step(step).batch.examples)
        mlm, nsp = batch.targets["mlm"], batch.targets["nsp"]
        states = network(batch.inputs, trace=True).states
        loss = functional.cross_entropy(network.logits(states).flatten(0, 1)[mlm.at], mlm.labels)
        loss += functional.cross_entropy(model.heads["nsp"](network.pool(states[:, 0])), nsp.labels)
        gradients = torch.autograd.grad(loss, list(moments))
        norm = torch.cat([g.flatten() for g in gradients]).norm()
        assert norm > 1  # or clipping would go untested
        lr = ours.settings.lr * lr_schedule(step, (6,), ours.settings.warmup)
        for (weight, (m, v)), g in zip(moments.items(), gradients, strict=True):
            m, v = moments[weight] = 0.9 * m + 0.1 * g / norm, 0.98 * v + 0.02 * (g / norm) ** 2
            change = m / (1 - 0.9 ** (step + 1)) / ((v / (1 - 0.98 ** (step + 1))).sqrt() + 1e-6)
            weight.data -= lr * (change + 0.3 * weight.data * (weight.dim() > 1))
    torch.testing.assert_close(ours.model.state_dict(), model.state_dict(), atol=5e-5, rtol=0)


def test_a_bert_step_calls_cross_entropy_and_runs_few_files(small):
    """With the run's timing and counting around it. Reading text and making examples are apart."""
    run, called = Run(advance(small("bert", batch=16), 1)), set()
    sys.setprofile(lambda frame, event, _: called.add(frame.f_code))
    try:
        run.step()
    finally:
        sys.setprofile(None)
    assert functional.cross_entropy.__code__ in called
    root, files = Path(ptm_core.__file__).parent, {Path(code.co_filename) for code in called}
    ours = {file.relative_to(root).as_posix() for file in files if file.is_relative_to(root)}
    counted = {f for f in ours if not f.startswith(("text/", "corpora/", "masks", "objectives/"))}
    assert "training/step.py" in counted
    assert len(counted) <= 14, sorted(counted)


@pytest.mark.parametrize("recipe", ["gpt2", "elmo"])
def test_the_chunked_loss_is_the_plain_one(trainer, recipe, monkeypatch):
    chunked = trainer(recipe, batch=16).step(0)
    monkeypatch.setattr(losses, "CHUNK", 10**9)
    plain = trainer(recipe, batch=16).step(0)
    assert chunked.losses["lm"].logits is None
    assert values(chunked.losses) == {k: near(1, loss.value) for k, loss in plain.losses.items()}
    torch.testing.assert_close(chunked.gradient_norm, plain.gradient_norm)


# MASS is left out: it reads its largest position to check the length, and meta holds no values.
@pytest.mark.parametrize("recipe", [name for name in RECIPES if name != "mass"])
def test_a_step_is_device_neutral(trainer, recipe):
    """`meta` has no kernels of its own, refuses CPU tensors, and cannot hand a value to Python."""
    on_meta = trainer(recipe, "meta", dropout=0.1, layers=1)
    for step in (0, 5):
        result = on_meta.step(step)
        assert result.gradient_norm.is_meta
    assert on_meta.optimizer.state


def test_electras_loss_scores_the_example_that_the_picture_shows(finished, monkeypatch):
    state = finished("electra")
    model, document = restore(state).module.eval(), training_examples(state, 0)[0].document

    class OneLucky:
        label = None

        def sample(self, masked, rng):
            self.samples = masked.targets[0].labels + 1
            self.samples[0] -= 1
            return self.samples

    draw = Draw(np.random.default_rng(0), sampler=OneLucky())
    shown = state.settings.scheme.build(document.passage(0, 40), draw)
    monkeypatch.setattr(losses, "sample", lambda *_: torch.from_numpy(draw.sampler.samples))
    found, _ = compute_losses(model, collate([shown.generator]), torch.Generator())

    masked, replaced = shown.generator.head("mlm"), torch.from_numpy(shown.head("rtd").labels)
    assert replaced.sum() == len(masked) - 1 > 0
    assert document.tokenizer.specials.mask not in shown.encoder.ids
    guesses = model.generator.logits(model.generator(collate([shown.generator]).inputs).states[0])
    d = model.heads["rtd"](model.network(collate([shown]).inputs).states[0]).sigmoid()
    assert values(found) == {
        "mlm": near(1, -guesses.log_softmax(-1)[masked.positions, masked.labels].mean()),
        "rtd": near(50, -(replaced * d.log() + (1 - replaced) * (1 - d).log()).mean()),
    }


def test_electras_generator_is_small_shares_embeddings_and_samples(finished):
    model = restore(finished("electra")).module
    assert model.generator.embeddings is model.network.embeddings
    assert model.generator.config.width < model.network.config.width
    logits = torch.tensor([0.6, 0.3, 0.1]).log().expand(20_000, 3)
    shares = sample(logits, torch.Generator().manual_seed(0)).bincount() / 20_000
    assert shares.tolist() == pytest.approx([0.6, 0.3, 0.1], abs=0.015)


def test_distillations_three_losses_follow_their_formulas(finished):
    state = finished("distilbert")
    model, batch = restore(state).module, collate(training_examples(state, 0)[:1])
    student, teacher = (net(batch.inputs).states[0] for net in (model.network, model.teacher))
    p = (model.teacher.logits(teacher) / 2).softmax(-1)
    q = (model.network.logits(student) / 2).softmax(-1)
    cosine = (student * teacher).sum(-1) / student.norm(dim=-1) / teacher.norm(dim=-1)
    mlm = batch.targets["mlm"]
    assert values(compute_losses(model.train(), batch, torch.Generator())[0]) == {
        "soft-targets": near(5, 4 * (p * (p / q).log()).sum(-1).mean()),
        "mlm": near(2, -model.network.logits(student).log_softmax(-1)[mlm.at, mlm.labels].mean()),
        "cosine": near(1, 1 - cosine.mean()),
    }
