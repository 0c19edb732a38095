"""OpenML, behind a time limit and a cache that notices damage.

The client has no time limit, writes into the home directory and trusts its own cache. So it runs in a thread
that can be abandoned, in a scratch folder, and what it brings is kept as one zip file, which has checksums.
"""

import io
import json
import logging
import os
import re
import socket
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from elmbench.config import Config
from elmbench.errors import Unavailable
from elmbench.files import expanded, write_atomically

DEFAULT_SERVER = "https://www.openml.org/api/v1/xml"
CONNECT_SECONDS = 3.0
REPLY_SECONDS = 30.0  # for a description, which is a few kilobytes

Result = TypeVar("Result")
Record = dict[str, Any]


class OpenML:
    """One run's downloads. Once the server has been out of reach, it isn't tried again."""

    def __init__(self, config: Config) -> None:
        self.server = _server()
        self.folder = expanded(config.cache_dir) / "openml" / re.sub(r"\W", "_", urlsplit(self.server).netloc)
        self.seconds = config.download_seconds
        offline = config.offline or os.environ.get("ELMBENCH_OFFLINE", "").lower() not in (
            "",
            "0",
            "false",
            "no",
        )
        self.obstacle = "this run is offline" if offline else None

    def dataset(self, number: int) -> Record:
        """Its `name`, `target`, the columns to `ignore`, and the `arff` text."""

        def fetch(client: Any) -> Record:
            self._ask(lambda: client.datasets.get_dataset(number, download_data=False))
            found = _within(self.seconds, lambda: client.datasets.get_dataset(number, download_data=True))
            ignore = ",".join([*(found.ignore_attribute or []), found.row_id_attribute or ""]).split(",")
            return {
                "name": found.name,
                "target": found.default_target_attribute,
                "ignore": [name.strip("\"' ") for name in ignore if name],
                "arff": Path(found.data_file).read_text("utf-8"),
            }

        return self._cached(f"dataset {number}", fetch)

    def suite(self, number: int) -> list[int]:
        def fetch(client: Any) -> Record:
            return {"datasets": self._ask(lambda: client.study.get_suite(number)).data or []}

        return self._cached(f"suite {number}", fetch)["datasets"]

    def _cached(self, what: str, fetch: Callable[[Any], Record]) -> Record:
        path = self.folder / f"{what.replace(' ', '-')}.zip"
        with (
            suppress(OSError, BadZipFile, KeyError, EOFError, ValueError, zlib.error),
            ZipFile(path) as archive,
        ):
            return json.loads(archive.read("record.json"))
        self.obstacle = self.obstacle or _unreachable(self.server)
        if self.obstacle:
            state = "is damaged in the cache" if path.exists() else "isn't cached"
            raise Unavailable(f"OpenML {what} {state}, and {self.obstacle}.")
        with self._client() as client:
            try:
                record = fetch(client)
            except TimeoutError as error:
                remedy = "Try again later" if self.obstacle else "Raise download_seconds"
                raise Unavailable(f"OpenML {what} {error}. {remedy}.") from None
            except Exception as error:  # the client passes on whatever its parsers and `requests` raise
                reason = " ".join(str(getattr(error, "message", error)).split())[:200]
                raise Unavailable(f"OpenML {what} can't be downloaded: {reason.rstrip('.')}.") from error
        content = io.BytesIO()
        with ZipFile(content, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("record.json", json.dumps(record))
        write_atomically(path, content.getvalue())
        return record

    def _ask(self, request: Callable[[], Result]) -> Result:
        try:
            return _within(min(self.seconds, REPLY_SECONDS), request)
        except TimeoutError:
            self.obstacle = f"{urlsplit(self.server).netloc} doesn't answer"
            raise

    @contextmanager
    def _client(self) -> Iterator[Any]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as scratch:
            homes = () if _client_settings().exists() else ("HOME", "USERPROFILE", "XDG_CONFIG_HOME")
            with _environment(dict.fromkeys((*homes, "OPENML_CACHE_DIR"), scratch)):
                import openml

            before, silenced = openml.config.get_config_as_dict(), logging.root.manager.disable
            openml.config.server = self.server
            openml.config.set_root_cache_directory(scratch)
            openml.config.set_retry_policy("human", 1)
            logging.disable(logging.WARNING)
            try:
                with _environment({"OPENML_SKIP_PARQUET": "true"}):  # Parquet comes without a checksum
                    yield openml
            finally:
                logging.disable(silenced)
                openml.config.server = before["server"]
                openml.config.set_root_cache_directory(before["cachedir"])
                openml.config.set_retry_policy(before["retry_policy"], before["connection_n_retries"])


def _client_settings() -> Path:
    linux = Path(os.environ.get("XDG_CONFIG_HOME", "~/.config"), "openml")
    return (linux if sys.platform == "linux" else Path("~/.openml")).expanduser() / "config"


def _server() -> str:
    """The server that the client would use, found without the seconds that importing it takes."""
    if server := os.environ.get("ELMBENCH_OPENML_SERVER"):
        return server
    if "openml" in sys.modules:
        return sys.modules["openml"].config.server
    settings = _client_settings()
    match = re.search(r"(?m)^server\s*[=:]\s*(\S+)", settings.read_text()) if settings.is_file() else None
    return match[1] if match else DEFAULT_SERVER


def _unreachable(server: str) -> str | None:
    """Why no connection opens to the server, or to the proxy in front of it."""
    url = urlsplit(server)
    if (proxy := getproxies().get(url.scheme)) and not proxy_bypass(url.netloc):
        url = urlsplit(proxy if "//" in proxy else f"//{proxy}")
    address = url.hostname, url.port or (443 if url.scheme == "https" else 80)
    try:
        _within(CONNECT_SECONDS, lambda: socket.create_connection(address, CONNECT_SECONDS).close())
    except OSError:
        return f"{url.hostname} can't be reached"
    return None


def _within(seconds: float, call: Callable[[], Result]) -> Result:
    """Unlike a socket's time limit, this also covers a name look-up and a reply that trickles."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return outcome.result(seconds)
    except TimeoutError:
        raise TimeoutError(f"didn't arrive within {seconds:g} s") from None


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
