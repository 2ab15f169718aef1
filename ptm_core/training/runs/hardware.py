"""Sets torch's threads for a run and restores them afterwards; names a missing or full device."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ptm_core.errors import LabError
from ptm_core.recipes import Settings


@contextmanager
def hardware(settings: Settings) -> Iterator[None]:
    if settings.device != "cpu" and not getattr(torch, settings.device).is_available():
        raise LabError("training.no_device", device=settings.device)
    before = torch.get_num_threads()
    torch.set_num_threads(settings.threads)
    # Numbers below 1e-38 are slow on many processors. The switch reaches this thread alone.
    torch.set_flush_denormal(settings.threads == 1)
    try:
        with torch.enable_grad():
            yield
    except torch.OutOfMemoryError:
        raise LabError("training.out_of_memory") from None
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)
