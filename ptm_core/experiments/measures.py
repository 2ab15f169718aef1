"""What is measured on a trained run. A measure is plain data, and loads torch when called."""

import math
from dataclasses import dataclass
from statistics import fmean

from ptm_core.experiments.abridging import references
from ptm_core.experiments.design import Measure, Measurement
from ptm_core.training import State
from ptm_core.training.finetuning import FineTuning, finetune


@dataclass(frozen=True)
class Cost(Measure):
    """Size and work. A generator's work is counted, but not its weights: it is thrown away."""

    def __call__(self, state: State) -> Measurement:
        spent = {"gigaflops": state.flops / 1e9, "tokens": state.tokens}
        return Measurement({"parameters": state.parameters, **spent})


@dataclass(frozen=True)
class Perplexity(Measure):
    """Of the run's own token task on held-out text: comparable only under the same objective."""

    loss: str = "mlm"

    def __call__(self, state: State) -> Measurement:
        points = [p for p in state.history.points if self.loss in p.scores]
        return Measurement({"perplexity": math.exp(points[-1].scores[self.loss].loss)})


@dataclass(frozen=True)
class Downstream(Measure):
    """Fine-tune on a few labelled examples of each task. `downstream` is the mean score."""

    needs_stories = True

    tasks: tuple[tuple[str, int, int], ...]
    """Each task's shape, with its labelled examples and its steps."""
    method: str = "finetuned"
    bilstm: bool = False
    text_to_text: bool = False
    lr: float = 1e-3
    prefix: str = ""
    """Before the names of its metrics, where an arm is fine-tuned in two ways."""

    def __call__(self, state: State) -> Measurement:
        how = FineTuning(
            method=self.method,
            bilstm=self.bilstm,
            text_to_text=self.text_to_text,
            lr=self.lr,
            seed=state.settings.seed,
            evaluations=0,
        )
        scores = {
            shape: finetune(state, shape, how, examples=examples, steps=steps).score
            for shape, examples, steps in self.tasks
        }
        if len(scores) > 1:
            scores["downstream"] = fmean(scores.values())
        return Measurement({self.prefix + name: score for name, score in scores.items()})


@dataclass(frozen=True)
class PairAccuracy(Measure):
    """ALBERT's Table 5: one head, asked about BERT's own NSP pairs and about swapped pairs.

    A run with no pair task has no such head, so one is fitted for each task on its frozen [CLS].
    """

    count: int = 1024

    def __call__(self, state: State) -> Measurement:
        from ptm_core.experiments.probes import pair_accuracy

        tasks = ("nsp", "sop")
        return Measurement({f"{t}_accuracy": pair_accuracy(state, t, self.count) for t in tasks})


@dataclass(frozen=True)
class EntityRecall(Measure):
    """Hide every token of a name that only a learned fact gives. All must come back right."""

    needs_stories = True

    def __call__(self, state: State) -> Measurement:
        from ptm_core.experiments.probes import fill_in

        recalled, loss = fill_in(state, state.corpus.open().facts)
        return Measurement({"entity_recall": recalled, "entity_loss": loss})


@dataclass(frozen=True)
class DistantReference(Measure):
    """Predict a word of an abridged story's last sentence that only its first sentence gives."""

    needs_stories = True
    count: int = 128

    def __call__(self, state: State) -> Measurement:
        from ptm_core.experiments.probes import continue_to

        right, loss = continue_to(state, references(state.corpus.name, self.count))
        return Measurement({"reference_accuracy": right, "reference_loss": loss})


@dataclass(frozen=True)
class Writing(Measure):
    """Next-token accuracy when the future is really absent, as it is in generation."""

    count: int = 128

    def __call__(self, state: State) -> Measurement:
        from ptm_core.experiments.probes import next_accuracy, written

        training = [
            (float(step), losses["lm"]) for step, losses in enumerate(state.history.training, 1)
        ]
        return Measurement(
            {"next_accuracy": next_accuracy(state, self.count)},
            {"training_loss": training[::5]},
            {"written": written(state)},
        )


@dataclass(frozen=True)
class Retention(Measure):
    """Each task's held-out accuracy through training, and the mean of them at the end."""

    needs_stories = True

    def __call__(self, state: State) -> Measurement:
        points = state.history.points
        curves = {
            name: [(float(p.step), p.scores[name].accuracy or 0.0) for p in points]
            for name in points[-1].scores
        }
        last = [curve[-1][1] for curve in curves.values()]
        return Measurement({"task_mean": fmean(last), "first_task": last[0]}, curves)


@dataclass(frozen=True)
class Gradients(Measure):
    """The size of each layer's gradient before the first step."""

    def __call__(self, state: State) -> Measurement:
        from ptm_core.experiments.probes import first_gradients

        sizes = enumerate(first_gradients(state), 1)
        return Measurement(curves={"gradient": [(float(layer), size) for layer, size in sizes]})
