"""Downloads that go on in the background, one for each model however many visitors ask."""

import threading
from collections.abc import Callable

from ptm_core.errors import LabError
from ptm_core.pretrained import files
from ptm_core.text.hub import HubError


class Download:
    """Read its fields at any time; nothing here waits for the network."""

    def __init__(self, model: str) -> None:
        self.model = model
        self.total: int | None = None  # bytes, once the hub was asked; 0 if it did not say
        self.done = 0
        self.downloading = False
        self.fault: LabError | None = None
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    @property
    def busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    @property
    def refused(self) -> bool:
        """The hub answered, and does not offer the model."""
        return isinstance(self.fault, HubError) and self.fault.reason in ("missing", "gated")

    def measure(self) -> None:
        """Ask for the size, unless the hub has answered or failed already."""
        if self.total is None and self.fault is None:
            self._begin(self._preview, False)

    def download(self) -> None:
        """Start, or take up again after a failure."""
        self._begin(lambda: files.download(self.model, self._report, retry=True), True)

    def wait(self, seconds: float) -> None:
        if self._thread:
            self._thread.join(seconds)

    def _preview(self) -> None:
        """A hub that is too slow for the preview may still send the model."""
        try:
            self.total = files.download_size(self.model)
        except HubError as error:
            if error.reason not in ("slow", "busy"):
                raise
            self.total = 0

    def _report(self, done: int, total: int) -> None:
        self.done, self.total = done, total or self.total

    def _begin(self, work: Callable[[], object], downloading: bool) -> None:
        def run() -> None:
            try:
                work()
            except LabError as error:
                self.fault = error
            finally:
                self.downloading = False

        with self._lock:
            if not self.busy:
                self.fault, self.downloading = None, downloading
                self._thread = threading.Thread(target=run, name="download", daemon=True)
                self._thread.start()


_downloads: dict[str, Download] = {}


def download_of(model: str) -> Download:
    return _downloads.setdefault(model, Download(model))
