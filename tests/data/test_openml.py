"""The real client against a stand-in server on the loopback interface."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from numpy.testing import assert_array_equal

from elmbench.config import Config
from elmbench.data import openml
from elmbench.data.load import load_datasets
from elmbench.files import shipped

API = "/api/v1/xml"
TOY = """@relation toy
@attribute tag numeric
@attribute kind {b,a}
@attribute size numeric
@attribute spare numeric
@attribute extra numeric
@attribute grade {1,5}
@data
7,b,250,0,1,5
3,a,3,1,1,1
"""


def xml(root, **fields):
    inner = "".join(f"<oml:{name}>{value}</oml:{name}>" for name, value in fields.items())
    return f'<oml:{root} xmlns:oml="http://openml.org/openml">{inner}</oml:{root}>'


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path in self.server.stalled:
            self.server.closing.wait()
            return
        body = self.server.replies.get(self.path)
        self.send_response(200 if body else 412)
        self.end_headers()
        self.wfile.write((body or xml("error", code=111, message="Unknown dataset")).encode())

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.stalled, self.requests, self.connections = {}, set(), [], 0
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def offer(self, number, arff=TOY, target="kind", **fields):
        self.replies[f"/files/{number}"] = arff
        self.replies[f"{API}/data/{number}"] = xml(
            "data_set_description", id=number, name="toy", version=1, format="ARFF",
            url=f"{self.url}/files/{number}", parquet_url=f"{self.url}/files/{number}.pq",
            md5_checksum=hashlib.md5(arff.encode()).hexdigest(), default_target_attribute=target, **fields,
        )  # fmt: skip

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def server(monkeypatch):
    server = StandIn()
    monkeypatch.setenv("ELMBENCH_OPENML_SERVER", server.url + API)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("ELMBENCH_OFFLINE", raising=False)
    server.offer(1, row_id_attribute="tag", ignore_attribute="spare,extra")
    yield server
    server.stop()


def test_a_good_reply_loses_its_target_row_id_and_ignored_columns(server, load):
    dataset = load("openml:1")
    assert_array_equal(dataset.features, [[250, 1], [3, 0]])
    assert_array_equal(dataset.labels, [1, 0])
    assert (dataset.name, dataset.origin, dataset.categorical) == ("toy", "OpenML 1", (1,))
    assert server.requests == [f"{API}/data/1", "/files/1"]
    assert load("openml:1", target="grade").classes == ("1", "5")


def test_an_error_is_passed_on(server, load, refusal):
    assert refusal(load, "openml:2") == "OpenML dataset 2 can't be downloaded: Unknown dataset."
    assert "IDs are numbers" in refusal(load, "openml:iris")


def test_a_download_that_fails_its_checksum_is_not_kept(server, load, refusal, tmp_path):
    server.replies["/files/1"] = TOY[:-5]
    assert "Checksum" in refusal(load, "openml:1")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_stalled_download_ends_at_the_time_limit(server, load, refusal):
    server.stalled.add("/files/1")
    assert "didn't arrive within 1 s. Raise download_seconds" in refusal(load, "openml:1", download_seconds=1)


def test_a_silent_server_is_asked_once(server, named_config):
    server.stalled.add(f"{API}/data/1485")
    config = named_config("madelon", "australian", "iris", download_seconds=1)
    datasets, unavailable = load_datasets(config, required=False)
    assert [dataset.name for dataset in datasets] == ["iris"]
    assert "doesn't answer" in unavailable["australian"]
    assert server.requests == [f"{API}/data/1485"]


def test_an_unreachable_network_is_waited_for_once(server, named_config, monkeypatch):
    attempts = []

    def hang(address, _):
        attempts.append(address)
        server.closing.wait()

    monkeypatch.setattr(download.socket, "create_connection", hang)
    monkeypatch.setattr(download, "CONNECT_SECONDS", 0.2)
    _, unavailable = load_datasets(named_config("madelon", "australian", "usps"), required=False)
    assert ["can't be reached" in reason for reason in unavailable.values()] == [True] * 3
    assert attempts == [server.server_address]


def test_a_warm_cache_needs_no_server(server, load):
    first = load("openml:1")
    server.stop()
    assert load("openml:1").digest == load("openml:1", offline=True).digest == first.digest


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-30], lambda data: b"", lambda data: data[:60] + bytes(9) + data[69:]]
)
def test_a_damaged_cache_file_is_never_used(damage, server, load, refusal, tmp_path):
    first = load("openml:1")
    (cached,) = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    cached.write_bytes(damage(cached.read_bytes()))
    assert "is damaged in the cache" in refusal(load, "openml:1", offline=True)
    assert load("openml:1").digest == first.digest
    assert server.requests.count("/files/1") == 2


def test_offline_opens_no_connection(server, load, refusal, monkeypatch):
    assert "offline" in refusal(load, "openml:1", offline=True)
    monkeypatch.setenv("ELMBENCH_OFFLINE", "1")
    assert "offline" in refusal(load, "openml-suite:9")
    assert server.connections == 0


def test_force_openml_fetches_the_sets_that_have_an_id_and_reads_codes_as_numbers(server, load_named):
    header, _, rows = (shipped("datasets") / "tae.csv").read_text().partition("\n")
    kinds = ["{2,1}", "numeric", "numeric", "{2,1}", "numeric", "{3,2,1}"]
    attributes = "".join(
        f"@attribute {name} {kind}\n" for name, kind in zip(header.split(","), kinds, strict=True)
    )
    server.offer(48, f"@relation tae\n{attributes}@data\n{rows}", "class")
    forced = load_named("tae", force_openml=True)
    assert (forced.origin, forced.digest) == ("OpenML 48", load_named("tae").digest)
    assert load_named("german", force_openml=True).origin == "snapshot"


def test_a_suite_runs_without_the_members_that_fail_and_is_cached(server, tmp_path):
    server.offer(3)
    server.replies[f"{API}/study/9"] = xml(
        "study", id=9, main_entity_type="task", name="toys", description="Toys", status="active",
        creation_date="2020-01-01T00:00:00", creator=1, tasks="<oml:task_id>1</oml:task_id>",
        data="".join(f"<oml:data_id>{number}</oml:data_id>" for number in (1, 2, 3)),
    )  # fmt: skip
    for offline in (False, True):
        config = Config(data="openml-suite:9", cache_dir=str(tmp_path), offline=offline)
        datasets, unavailable = load_datasets(config, required=True)
        assert [dataset.name for dataset in datasets] == ["toy", "toy_3"]
        assert list(unavailable) == ["openml_2"]


def test_a_download_is_quiet_and_leaves_the_home_directory_alone(server, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    code = (
        "import sys; from elmbench.config import *; from elmbench.data.load import *;"
        "print(load_datasets(Config(data='openml:1', cache_dir=sys.argv[1]), True)[0][0].name)"
    )
    command = [sys.executable, "-c", code, str(tmp_path / "cache")]
    done = subprocess.run(command, env=environment | {"HOME": str(home)}, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("toy\n", "")
    assert not list(home.iterdir())
