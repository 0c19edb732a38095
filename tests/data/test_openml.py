"""The real client against a stand-in server on the loopback interface."""

import gzip
import hashlib
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal

from elmbench.data import formats, table
from elmbench.errors import UserError
from elmbench.files import shipped
from elmbench.settings.config import Config
from tests.samples import load_datasets

API = "/api/v1/xml"
RECORDINGS = Path(sklearn.__file__).parent / "datasets" / "tests" / "data" / "openml"  # of the real server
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
        status, body = 200, self.server.replies.get(self.path)
        if faults := self.server.faults.get(self.path):
            status, body = faults.pop(0)
        if status is None:
            return  # the connection breaks
        self.send_response(status if body else 412)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        body = body or xml("error", code=111, message="Unknown dataset")
        self.wfile.write(body.encode(self.server.encoding))

    def do_HEAD(self):
        if self.path in self.server.stalled:
            self.server.closing.wait()
        self.send_response(412)
        self.end_headers()

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.stalled, self.requests, self.connections = {}, set(), [], 0
        self.faults = {}  # for each path, the replies that come before the good one
        self.encoding = "utf-8"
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
            md5_checksum=hashlib.md5(arff.encode(self.encoding)).hexdigest(), default_target_attribute=target, **fields,
        )  # fmt: skip

    def replay(self, number):
        folder = RECORDINGS / f"id_{number}"
        if not folder.exists():
            pytest.skip("this scikit-learn comes without its recordings")
        described = json.loads(gzip.decompress((folder / f"api-v1-jd-{number}.json.gz").read_bytes()))
        described = described["data_set_description"]
        text = gzip.decompress(next(folder.glob("*.arff.gz")).read_bytes()).decode()
        fields = {key: described[key] for key in ("status", "row_id_attribute") if key in described}
        self.offer(number, text, escape(described.get("default_target_attribute", "")), **fields)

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
    monkeypatch.setattr(time, "sleep", lambda _: None)  # between the client's tries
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
    assert "checksum" in refusal(load, "openml:1")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_file_that_is_not_in_utf_8_is_read(server, load):
    server.encoding = "cp1252"
    server.offer(1, TOY.replace("b,", "bé,"))
    assert load("openml:1").classes == ("a", "bé")


def test_a_stalled_download_ends_at_the_time_limit(server, load, refusal):
    server.stalled.add("/files/1")
    assert "didn't arrive within 1 s. Raise download_seconds" in refusal(load, "openml:1", download_seconds=1)


@pytest.mark.parametrize("path", [API, f"{API}/data/41082"])
def test_a_silent_server_is_waited_for_once(path, server, named_config):
    server.stalled.add(path)
    config = named_config("usps", "umist", "iris", download_seconds=0.3)
    datasets, unavailable = load_datasets(config, required=False)
    assert [dataset.name for dataset in datasets] == ["iris"]
    assert "doesn't answer" in unavailable["umist"]
    assert server.connections == 1 + (path != API)


def test_a_server_that_is_down_is_not_retried(server, named_config, monkeypatch):
    server.stop()
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("the client retried"))
    _, unavailable = load_datasets(named_config("umist", "usps"), required=False)
    assert ["can't be reached" in reason for reason in unavailable.values()] == [True] * 2


BUSY = (412, xml("error", code=107, message="Database connection error"))
PAGE = "<html><body><h1>Service Unavailable</h1>{}</body></html>"


@pytest.mark.parametrize(
    ("path", "fault"),
    [
        (f"{API}/data/1", BUSY),
        (f"{API}/data/1", (503, PAGE.format("<br>"))),
        ("/files/1", (None, None)),
        ("/files/1", (200, TOY[:-5])),
    ],
)
def test_a_passing_fault_is_retried(path, fault, server, load):
    server.faults[path] = [fault, fault]
    assert load("openml:1").features.shape == (2, 2)
    assert server.requests.count(path) == 3


@pytest.mark.parametrize("status", [200, 503])
@pytest.mark.parametrize("page", [PAGE.format(""), PAGE.format("<br>")])
def test_an_error_page_gets_one_line(status, page, server, load, refusal):
    server.faults[f"{API}/data/1"] = [(status, page)] * 5
    message = refusal(load, "openml:1")
    assert "the server sent an error page" in message and "<" not in message


@pytest.mark.parametrize(
    ("number", "cause"),
    [
        (40589, "declares several targets: amazed.suprised, happy.pleased"),
        (42074, "declares no target. Pass one as target=NAME: country, description"),
        (292, "was deactivated"),
        (40675, "was deactivated"),
    ],
)
def test_a_recorded_set_that_cant_run_gets_one_line(number, cause, server, load, refusal):
    server.replay(number)
    assert cause in refusal(load, f"openml:{number}")


def test_the_other_targets_are_no_features(server, load):
    server.replay(40589)
    assert load("openml:40589", target="happy.pleased").features.shape[1] == 72


def test_titanic_loads_although_its_strings_look_numeric(server, load):
    server.replay(40945)
    dataset = load("openml:40945")
    assert (len(dataset.labels), dataset.target, dataset.classes) == (1309, "survived", ("0", "1"))


def test_the_limits_apply_to_a_download(server, load, refusal, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setitem(formats.MAX_MEGABYTES, "text", 0)
        assert "the limit for a text file, 0 MB" in refusal(load, "openml:1")
    monkeypatch.setattr(table, "MAX_VALUES", 5)
    assert "values; the limit is 5" in refusal(load, "openml:1")


def test_the_clients_settings_are_put_back(server, load):
    import openml

    before = openml.config.server, openml.config.get_cache_directory()
    assert load("openml:1").name == "toy"
    assert (openml.config.server, openml.config.get_cache_directory()) == before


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
    with pytest.raises(UserError, match="force_openml applies to named sets"):
        load_datasets(Config(data="suite:uci/iris", force_openml=True), required=True)


def test_a_named_sets_image_size_applies_to_its_download(server, load_named):
    attributes = "".join(f"@attribute p{index} numeric\n" for index in range(112 * 92))
    rows = "".join(f"{f'{shade},' * 112 * 92}{shade % 2}\n" for shade in range(4))
    server.offer(41084, f"@relation umist\n{attributes}@attribute kind {{0,1}}\n@data\n{rows}")
    assert_allclose(load_named("umist").features, [[shade] * 1024 for shade in range(4)], atol=1e-5)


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


def test_a_download_is_quiet_and_leaves_no_file_in_the_home_directory(server, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    code = (
        "import sys; from elmbench.settings.config import *; from elmbench.data.load import *;"
        "print(only_dataset(Config(data='openml:1', cache_dir=sys.argv[1])).name)"
    )
    command = [sys.executable, "-c", code, str(tmp_path / "cache")]
    done = subprocess.run(
        command,
        env=environment | dict.fromkeys(("HOME", "USERPROFILE"), str(home)),
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == ("toy\n", "")
    assert not [path for path in home.rglob("*") if path.is_file()]
