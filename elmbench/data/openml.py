"""OpenML, behind a time limit and a cache that notices damage.

The client has no time limit, and it trusts its own cache. So it runs in a thread that can be abandoned, in a
scratch folder, and what it brings is kept as one zip file, which has checksums.
"""

import hashlib
import json
import logging
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from elmbench.data.formats import encoding_of, joined, with_options
from elmbench.data.formats.arff import read_arff
from elmbench.data.table import Request, Table, check_bytes
from elmbench.errors import Unavailable, UserError
from elmbench.files import expanded, replacing
from elmbench.settings.config import Config, DataOptions

DEFAULT_SERVER = "https://www.openml.org/api/v1/xml"
CONNECT_SECONDS = 3.0
REPLY_SECONDS = 30.0  # for a description, which is a few kilobytes
TRIES = 3  # of a file's download


class OpenML:
    """One run's downloads. Once the server has been out of reach, it isn't tried again."""

    def __init__(self, config: Config) -> None:
        # Importing the client takes seconds, so its server counts only if the user has imported it.
        usual = sys.modules["openml"].config.server if "openml" in sys.modules else DEFAULT_SERVER
        self.server = os.environ.get("ELMBENCH_OPENML_SERVER") or usual
        self.host = urlsplit(self.server).netloc
        self.folder = expanded(config.cache_dir) / "openml" / re.sub(r"\W", "_", self.host)
        self.seconds = config.download_seconds
        is_switched_off = os.environ.get("ELMBENCH_OFFLINE", "").lower() not in ("", "0", "false", "no")
        self.obstacle = "this run is offline" if config.offline or is_switched_off else ""

    def table(self, number: int, spec: DataOptions) -> tuple[str, Table]:
        """Returns a dataset's name and its table."""
        record = self._cached(f"dataset {number}", lambda client: self._fetch(client, number))
        targets = _names(record["target"])
        try:
            table = joined(read_arff(iter(re.split("\r\n?|\n", record["arff"])), Request(spec), targets))
        except UserError as error:
            raise UserError(f"OpenML {number}: {error}") from None
        table.place, table.unwanted = f"OpenML {number}", [*table.unwanted, *record["ignore"]]
        return record["name"], with_options(table, spec)

    def suite(self, number: int) -> list[int]:
        def fetch(client: Any) -> Any:
            return {"datasets": self._ask(lambda: client.study.get_suite(number)).data or []}

        return self._cached(f"suite {number}", fetch)["datasets"]

    def _fetch(self, client: Any, number: int) -> Any:
        found = self._ask(lambda: client.datasets.get_dataset(number, download_data=False))
        description = Path(client.config.get_cache_directory(), "datasets", str(number), "description.xml")
        if re.search(r"<oml:status>\s*deactivated", description.read_text("utf-8")):
            raise UserError("it was deactivated as faulty or superseded. Use an active version")
        content = _within(self.seconds, lambda: self._download(found.url, found.md5_checksum))
        ignore = _names(",".join([*(found.ignore_attribute or []), found.row_id_attribute or ""]))
        text = content.decode(encoding_of(content))
        return {"name": found.name, "target": found.default_target_attribute, "ignore": ignore, "arff": text}

    def _download(self, url: str, checksum: str | None) -> bytearray:
        """The client would fetch Parquet without a checksum, know no limit, and refuse text that isn't UTF-8."""
        import requests

        for _ in range(TRIES):
            content = bytearray()
            with suppress(OSError), requests.get(url, stream=True, timeout=2 * self.seconds) as reply:
                for block in reply.iter_content(1 << 20):
                    content += block
                    check_bytes(len(content), "text")
                if reply.ok and checksum in (None, hashlib.md5(content, usedforsecurity=False).hexdigest()):
                    return content
        raise UserError("its file broke off or failed its checksum. Try again later")

    def _cached(self, what: str, fetch: Callable[[Any], Any]) -> Any:
        path = self.folder / f"{what.replace(' ', '-')}.zip"
        with suppress(OSError, BadZipFile, KeyError, EOFError, ValueError, zlib.error), ZipFile(path) as file:
            return json.loads(file.read("record.json"))
        if not self._is_in_reach():
            state = "is damaged in the cache" if path.exists() else "isn't cached"
            raise Unavailable(f"OpenML {what} {state}, and {self.obstacle}.")
        try:
            record = self._with_client(fetch)
        except Exception as error:  # the client passes on whatever its parsers and `requests` raise
            raise Unavailable(f"OpenML {what} can't be downloaded: {_reason(error)}.") from error
        with replacing(path) as partial, ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("record.json", json.dumps(record))
        return record

    def _is_in_reach(self) -> bool:
        """Without this one request, the client would retry a server that is down for each dataset."""
        import requests

        try:
            if not self.obstacle:
                self._ask(lambda: requests.head(self.server, timeout=(CONNECT_SECONDS, 2 * REPLY_SECONDS)))
        except OSError as error:
            if "Connection aborted" not in str(error):  # a connection that breaks is the client's to retry
                self.obstacle = self.obstacle or f"{self.host} can't be reached"
        return not self.obstacle

    def _ask(self, request: Callable[[], Any]) -> Any:
        try:
            return _within(min(self.seconds, REPLY_SECONDS), request)
        except TimeoutError:
            self.obstacle = f"{self.host} doesn't answer"
            raise TimeoutError(f"{self.obstacle}. Try again later") from None

    def _with_client(self, fetch: Callable[[Any], Any]) -> Any:
        import openml

        config, silenced = openml.config, logging.root.manager.disable
        before = config.server, config.get_cache_directory
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as scratch:
            # The client would name a subfolder after the server, and Windows refuses the colon before a port.
            config.server, config.get_cache_directory = self.server, lambda: scratch
            logging.disable(logging.WARNING)
            try:
                return fetch(openml)
            finally:
                logging.disable(silenced)
                config.server, config.get_cache_directory = before


def _names(joined: str | None) -> list[str]:
    return [name.strip("\"' ") for name in (joined or "").split(",") if name]


def _reason(error: Exception) -> str:
    """Returns the client's error in one line. It quotes a web page whole, or fails to find its fields in one."""
    text = " ".join(str(getattr(error, "message", error)).split())
    if re.search("KeyError|ExpatError|Unexpected server error|is malformed", f"{type(error)} {text}"):
        return "the server sent an error page. Try again later"
    return text[:200].removesuffix(" - None").rstrip(".")


def _within(seconds: float, call: Callable[[], Any]) -> Any:
    """Unlike a socket's time limit, this also covers a name look-up and a reply that trickles."""
    with ThreadPool(1) as pool:  # its thread is abandoned at the end, and doesn't keep Python from exiting
        (outcome := pool.apply_async(call)).wait(seconds)
    if not outcome.ready():
        raise TimeoutError(f"it didn't arrive within {seconds:g} s. Raise download_seconds")
    return outcome.get()
