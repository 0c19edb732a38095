"""OpenML, behind a time limit and a cache that notices damage.

The client has no time limit, and it trusts its own cache. So it runs in a thread
that can be abandoned, in a scratch folder, and what it brings is kept as one zip file, which has checksums.
"""

import hashlib
import io
import json
import logging
import os
import re
import sys
import tempfile
import threading
import warnings
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch
from urllib.parse import urlsplit
from xml.parsers.expat import ExpatError
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from elmbench.data.formats import MAX_MEGABYTES, with_options
from elmbench.data.formats.arff import choose_target, read_arff
from elmbench.data.formats.streams import Request, encoding_of
from elmbench.data.table import Table, check_size, listed
from elmbench.errors import Unavailable, UserError
from elmbench.files import expanded, write_atomically
from elmbench.settings.config import Config, DataOptions

DEFAULT_SERVER = "https://www.openml.org/api/v1/xml"
CONNECT_SECONDS = 3.0
REPLY_SECONDS = 30.0  # for a description, which is a few kilobytes
BYTES_A_VALUE = 40  # a parsed value is a Python object before it is an entry of an array

Result = TypeVar("Result")
Record = dict[str, Any]


class OpenML:
    """One run's downloads. Once the server has been out of reach, it isn't tried again."""

    def __init__(self, config: Config) -> None:
        self.server = _server()
        self.folder = expanded(config.cache_dir) / "openml" / re.sub(r"\W", "_", urlsplit(self.server).netloc)
        self.memory_gb = config.memory_gb
        self.seconds = config.download_seconds
        switch = os.environ.get("ELMBENCH_OFFLINE", "").lower()
        is_offline = config.offline or switch not in ("", "0", "false", "no")
        self.obstacle = "this run is offline" if is_offline else None
        self.has_answered = False

    def table(self, number: int, spec: DataOptions) -> tuple[str, Table, list[str]]:
        """A dataset's name, its table, and the columns that OpenML says to leave out."""
        place = f"OpenML {number}"
        record = self._cached(f"dataset {number}", lambda client: self._fetch(client, number))
        request, text = Request(place, spec), record["arff"]
        targets = _names(record["target"])
        if not targets and not spec.target:
            columns = re.findall(r"""(?im)^\s*@attribute\s+('.*?'|".*?"|\S+)""", text)
            raise UserError(f"{place} declares no target. Pass one as target=NAME: {listed(columns, 30)}.")
        target = choose_target(place, targets, request)
        n_columns = len(re.findall(r"(?im)^\s*@attribute\s", text))
        self._check_limits(place, text.count("\n"), n_columns, len(text))
        (table,) = read_arff(io.StringIO(text, None), request)
        table.target = target
        other_targets = [name for name in targets if name != target]
        return record["name"], with_options(table, spec), [*record["ignore"], *other_targets]

    def _fetch(self, client: Any, number: int) -> Record:
        place = f"OpenML {number}"
        found = self._ask(lambda: client.datasets.get_dataset(number, download_data=False))
        description = Path(client.config.get_cache_directory(), "datasets", str(number), "description.xml")
        if re.search(r"<oml:status>\s*deactivated", description.read_text("utf-8")):
            raise UserError(
                f"{place} ({found.name}) was deactivated as faulty or superseded. Use an active version."
            )
        sizes: dict[str, float] = {}
        client.config.set_retry_policy("human", 1)
        with suppress(Exception):  # not every dataset has its sizes listed, and the text is checked too
            sizes = _within(min(self.seconds, REPLY_SECONDS), lambda: found.qualities) or {}
        client.config.set_retry_policy("human")
        rows, columns = (
            int(np.nan_to_num(sizes.get(f"NumberOf{what}", 0))) for what in ("Instances", "Features")
        )
        self._check_limits(place, rows, columns, 0)
        text = _within(self.seconds, lambda: self._download_text(client, found, place))
        return {
            "name": found.name,
            "target": found.default_target_attribute,
            "ignore": _names(",".join([*(found.ignore_attribute or []), found.row_id_attribute or ""])),
            "arff": text,
        }

    def _download_text(self, client: Any, found: Any, place: str) -> str:
        try:
            file = Path(client.datasets.get_dataset(found.id, download_data=True).data_file)
        except client.exceptions.OpenMLHashException as error:
            if "not UTF-8" not in str(error):  # which the client says of a sound file that it can't decode
                raise
            import requests

            content = requests.get(found.url, timeout=self.seconds).content
            if hashlib.md5(content, usedforsecurity=False).hexdigest() != found.md5_checksum:
                raise
            return content.decode(encoding_of(content))
        self._check_limits(place, 0, 0, file.stat().st_size)
        return file.read_text("utf-8")

    def _check_limits(self, place: str, rows: int, columns: int, n_bytes: int) -> None:
        import psutil

        remedy = "Download it yourself and take a sample of it."
        check_size(place, rows, columns, remedy)
        if n_bytes > MAX_MEGABYTES["text"] * 1e6:
            raise UserError(
                f"{place} holds {n_bytes / 1e6:,.0f} MB; the limit is {MAX_MEGABYTES['text']}. {remedy}"
            )
        needed = (4 * n_bytes + BYTES_A_VALUE * rows * columns) / 1e9
        free = self.memory_gb or psutil.virtual_memory().available / 1e9
        if needed > free:
            raise UserError(
                f"{place} needs about {needed:.2g} GB of memory to be read, and {free:.2g} GB may be used. "
                "Raise memory_gb, or use a larger machine."
            )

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
        if not self.obstacle and not self.has_answered:
            self.obstacle = _unreachable(self.server, min(self.seconds, REPLY_SECONDS))
            self.has_answered = not self.obstacle
        if self.obstacle:
            state = "is damaged in the cache" if path.exists() else "isn't cached"
            raise Unavailable(f"OpenML {what} {state}, and {self.obstacle}.")
        with self._client() as client:
            try:
                record = fetch(client)
            except TimeoutError as error:
                remedy = "Try again later" if self.obstacle else "Raise download_seconds"
                raise Unavailable(f"OpenML {what} {error}. {remedy}.") from None
            except UserError:
                raise
            except Exception as error:  # the client passes on whatever its parsers and `requests` raise
                raise Unavailable(f"OpenML {what} can't be downloaded: {_reason(error)}.") from error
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
            # On import the client makes folders for its cache and, if there are none, for its settings.
            folders = ("OPENML_CACHE_DIR", *(() if _client_settings().exists() else ("XDG_CONFIG_HOME",)))
            with patch.dict(os.environ, dict.fromkeys(folders, scratch)):
                import openml

            before, silenced = openml.config.get_config_as_dict(), logging.root.manager.disable
            openml.config.server = self.server
            openml.config.set_root_cache_directory(scratch)
            openml.config.set_retry_policy("human")  # five tries in ten seconds
            logging.disable(logging.WARNING)
            try:
                # Parquet comes without a checksum.
                with patch.dict(os.environ, OPENML_SKIP_PARQUET="true"), warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    yield openml
            finally:
                logging.disable(silenced)
                openml.config.server = before["server"]
                openml.config.set_root_cache_directory(before["cachedir"])
                openml.config.set_retry_policy(before["retry_policy"], before["connection_n_retries"])


def _names(joined: str | None) -> list[str]:
    return [name.strip("\"' ") for name in (joined or "").split(",") if name]


def _reason(error: Exception) -> str:
    """The client's error in one line. It quotes a web page whole, or fails to find its fields in one."""
    text = " ".join(str(getattr(error, "message", error)).split())
    if isinstance(error, KeyError | ExpatError) or re.search("Unexpected server error|is malformed", text):
        status = re.search(r"Status code: (\d+)", text)
        return f"the server sent an error page{f' (HTTP {status[1]})' if status else ''}. Try again later"
    return text[:200].removesuffix(" - None").rstrip(".")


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


def _unreachable(server: str, seconds: float) -> str | None:
    """Why the server gives no reply at all. Without this one request the client would retry for each dataset."""
    import requests

    host = urlsplit(server).netloc
    try:
        _within(CONNECT_SECONDS + seconds, lambda: requests.head(server, timeout=(CONNECT_SECONDS, seconds)))
    except (requests.ReadTimeout, TimeoutError):
        return f"{host} doesn't answer"
    except OSError as error:
        # A connection that opens and then breaks is the client's to retry.
        return None if "Connection aborted" in str(error) else f"{host} can't be reached"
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
