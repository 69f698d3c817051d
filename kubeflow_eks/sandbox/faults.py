"""Faults that another process can switch on in a running sandbox, through files in the cluster's folder."""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

_PATIENCE_SECONDS = 180


class Faults:
    def __init__(self, cluster_folder: Path) -> None:
        self.folder = cluster_folder / "faults"
        self.outage_wanted = self.folder / "outage-wanted"
        self.outage_begun = self.folder / "outage-begun"

    def unpullable(self, text: str) -> AbstractContextManager[Path]:
        """No container starts whose image contains this text. Those that run already are left alone."""
        return self._switched_on("unpullable", text)

    def crashing(self, text: str) -> AbstractContextManager[Path]:
        """Each new container whose image contains this text is in a crash loop."""
        return self._switched_on("crashing", text)

    def aws_denying(self, service: str) -> AbstractContextManager[Path]:
        """AWS denies each call of the provider to this service, named as in a signature."""
        return self._switched_on("denied", service)

    def aws_throttling(self, service: str) -> AbstractContextManager[Path]:
        """AWS throttles the first attempt at each call. The file that this yields grows by a byte each time."""
        return self._switched_on("throttled", service)

    def aws_failing(self, work: str) -> AbstractContextManager[Path]:
        """AWS accepts this work, and then fails at it: a new `node group`, `add-on`, `NAT gateway` or `Redis`, or a
        `node update`."""
        return self._switched_on("failing", work)

    @contextmanager
    def api_server_away(self) -> Iterator[None]:
        """Connections are refused within the block. After it, the control plane is back with all that it held."""
        self.outage_wanted.touch()
        try:
            self._await_outage(True)
            yield
        finally:
            self.outage_wanted.unlink()
            self._await_outage(False)

    def can_pull(self, image: str) -> bool:
        return not any(text in image for text in self._switches("unpullable"))

    def crashes(self, image: str) -> bool:
        return any(text in image for text in self._switches("crashing"))

    def denies(self, service: str) -> bool:
        return service in self._switches("denied")

    def fails(self, work: str) -> bool:
        return work in self._switches("failing")

    def throttles(self, service: str) -> bool:
        with suppress(FileNotFoundError), (self.folder / "throttled" / quote(service, safe="")).open("r+b") as tally:
            tally.seek(0, os.SEEK_END)
            tally.write(b".")
            return True
        return False

    @contextmanager
    def _switched_on(self, fault: str, text: str) -> Iterator[Path]:
        switch = self.folder / fault / quote(text, safe="")
        switch.parent.mkdir(exist_ok=True)
        switch.touch()
        try:
            yield switch
        finally:
            switch.unlink()

    def _switches(self, fault: str) -> list[str]:
        with suppress(FileNotFoundError):
            return [unquote(switch.name) for switch in (self.folder / fault).iterdir()]
        return []

    def _await_outage(self, wanted: bool) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self.outage_begun.exists() != wanted:
            if time.monotonic() > deadline:
                raise TimeoutError(f"The API server did not {'stop' if wanted else 'return'}: see {self.folder.parent}")
            time.sleep(0.1)
