"""The queue that all of a server's inference goes through, so that a class can share one process.

One thread answers the questions, taking one from each visitor in turn. Answers are cached, and a
question that is already waiting is not queued again.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import zip_longest
from typing import Any, TypeVar

from cachetools import LRUCache

from ptm_core.errors import LabError
from ptm_core.pretrained.backend import Backend
from ptm_core.serving.model_cache import ModelCache

T = TypeVar("T")
Wait = Callable[[Future[Any]], object]

LONGEST_USUAL = 2.0
"""A question that takes more seconds than this was loading a model, as the next will not be."""


class InferenceQueue:
    """A bounded, fair queue in front of one worker thread, with its models and cached answers."""

    def __init__(self, capacity: int = 256, capacity_each: int = 8) -> None:
        self.models = ModelCache()
        self._capacity, self._capacity_each = capacity, capacity_each
        self._lock = threading.RLock()
        # By visitor. The first is served next.
        self._waiting: dict[str, dict[Future[Any], Callable[[], Any]]] = {}
        self._answers: dict[Hashable, LRUCache[Hashable, Future[Any]]] = {}  # by function
        self._askers = Counter[Future[Any]]()
        self._worker = ThreadPoolExecutor(1, "inference")
        self._busy: int | None = None  # the worker's thread id, while it answers
        self._seconds = 0.2  # how long a question has lately taken

    def backend(self, visitor: str = "", wait: Wait = Future.exception) -> Backend:
        """For the judges of one visitor. `wait` returns once an answer is ready."""
        return Backend(self.models.engine, partial(self.ask, visitor=visitor, wait=wait))

    def ask(self, question: partial[T], keep: int, visitor: str, wait: Wait) -> T:
        """The answer, computed once for all who ask. Its function's latest `keep` are cached."""
        if self._busy == threading.get_ident():  # one question is asking another
            return question()
        named = frozenset((name, _key(value)) for name, value in question.keywords.items())
        key = (*map(_key, question.args), named)
        with self._lock:
            answers = self._answers.setdefault(question.func, LRUCache(keep))
            answer: Future[T] | None = answers.get(key)
            if answer is None or answer.cancelled() or (answer.done() and answer.exception()):
                answer = answers[key] = self.submit(question, visitor)
            self._askers[answer] += 1
        try:
            wait(answer)
            return answer.result()
        finally:
            with self._lock:
                self._askers -= Counter([answer])
                if answer.done() and answer.exception():  # its traceback holds the arguments
                    answers.pop(key, None)
                elif answer not in self._askers:
                    self._withdraw(answer)

    def submit(self, work: Callable[[], T], visitor: str = "") -> Future[T]:
        answer: Future[T] = Future()
        with self._lock:
            own = len(self._waiting.get(visitor, ())) if visitor else 0
            taken = bool(self._busy) + sum(map(len, self._waiting.values()))
            if taken >= self._capacity or own >= self._capacity_each:
                raise LabError("pretrained.busy")
            self._waiting.setdefault(visitor, {})[answer] = work
        self._worker.submit(self._answer_next)
        return answer

    def position(self, answer: Future[Any]) -> tuple[int, float] | None:
        """How many questions are ahead, and for about how many seconds. None once it is begun."""
        with self._lock:
            line = [each for turn in zip_longest(*self._waiting.values()) for each in turn if each]
        ahead = line.index(answer) + 1 if answer in line else 0
        return (ahead, ahead * self._seconds) if ahead else None

    def _withdraw(self, answer: Future[Any]) -> None:
        """Drop a question that nobody waits for any more, unless it has begun."""
        for visitor, questions in list(self._waiting.items()):
            if questions.pop(answer, None):
                answer.cancel()
            if not questions:
                del self._waiting[visitor]

    def _answer_next(self) -> None:
        with self._lock:
            if not self._waiting:  # it was withdrawn
                return
            visitor = next(iter(self._waiting))
            questions = self._waiting.pop(visitor)
            answer = next(iter(questions))
            work, self._busy = questions.pop(answer), threading.get_ident()
            if questions:
                self._waiting[visitor] = questions
        began = time.monotonic()
        try:
            settle = partial(answer.set_result, work())
        except BaseException as error:
            settle = partial(answer.set_exception, error)
        self._seconds += 0.2 * (min(time.monotonic() - began, LONGEST_USUAL) - self._seconds)
        self._busy = None
        settle()


def _key(argument: object) -> object:
    """A large argument gives a `cache_key`, so that cached answers do not keep it in memory."""
    return getattr(argument, "cache_key", argument)
