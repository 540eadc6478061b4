"""Reads from an S3 server on loopback, which a middleware makes deny keys and drop connections."""

import gzip
import hashlib
import json
import socket
import threading
import uuid
from pathlib import Path

import pytest
from deltalake import write_deltalake
from file_readers import (
    LABELS,
    SEVEN_BODY,
    SEVEN_TABLE,
    RangePredicate,
    collect_rows,
    get_skipped_files,
    list_paths,
    open_reader,
    read_rows,
    select_columns,
    write_parquet,
)
from helpers import SEVEN, SEVEN_CSV, SEVEN_ROWS, capture_error, evaluate_results
from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends
from moto.server import create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Response

pytestmark = pytest.mark.xdist_group("s3")
ACCESS_KEY, SECRET_KEY = "dummy-access-key", "dummy-secret-key"


class FaultInjector:
    def __init__(self, application):
        self.application, self.denied_suffix, self.drop_count = application, None, 0

    def __call__(self, environ, start_response):
        if self.denied_suffix and environ["PATH_INFO"].endswith(self.denied_suffix):
            return Response("<Error><Code>AccessDenied</Code></Error>", 403)(environ, start_response)
        body = self.application(environ, start_response)
        if self.drop_count and "HTTP_RANGE" in environ:
            self.drop_count -= 1
            return self._drop_connection(b"".join(body), environ["werkzeug.socket"])
        return body

    def _drop_connection(self, body, connection):
        yield body[: len(body) // 2]
        connection.shutdown(socket.SHUT_RDWR)


class QuietHandler(WSGIRequestHandler):
    def log(self, *arguments):
        pass


class Bucket:
    def __init__(self):
        self.name, self.backend = uuid.uuid4().hex, s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self.url = f"s3://{self.name}"
        self.backend.create_bucket(self.name, "us-east-1")

    def put(self, key, content):
        self.backend.put_object(self.name, key, content if isinstance(content, bytes) else content.encode())


@pytest.fixture(scope="module")
def server():
    server = make_server("127.0.0.1", 0, FaultInjector(create_backend_app("s3")), True, request_handler=QuietHandler)
    threading.Thread(target=server.serve_forever).start()
    yield server
    server.shutdown()


@pytest.fixture
def bucket(server, monkeypatch):
    variables = {
        **dict.fromkeys(["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"], f"http://127.0.0.1:{server.port}"),
        **dict.fromkeys(["AWS_REGION", "AWS_DEFAULT_REGION"], "us-east-1"),
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    server.app.denied_suffix, server.app.drop_count = None, 0
    return Bucket()


@pytest.fixture(params=["small files", "large files"])
def file_size(request, monkeypatch):
    if request.param == "large files":
        monkeypatch.setattr("cmreport.readers.filesystem._MAX_SMALL_FILE_BYTES", 0)
        monkeypatch.setattr("cmreport.readers.parquet.CHUNK_BYTES", 200)


def test_prefix_follows_directory_rules_and_hashes_objects(bucket, file_size):
    write_parquet("p.parquet")
    contents = {
        "log/day=1/p.csv": SEVEN_CSV.encode(),
        "log/day=2/p q.csv.gz": gzip.compress(SEVEN_CSV.encode()),
        "log/day=3/000000_0": Path("p.parquet").read_bytes(),
    }
    for key, content in (contents | {"log/_SUCCESS": "", "log/day=1/": "", "log/day=1/p.csv.bak": "x"}).items():
        bucket.put(key, content)
    reader = open_reader(f"{bucket.url}/log/")
    assert collect_rows(reader, LABELS | {"day": "label"}) == [(*row, day) for day in "123" for row in SEVEN_ROWS]
    assert get_skipped_files(reader) == {f"{bucket.url}/log/day=1/p.csv.bak": "backup"}
    assert {record["path"]: record["sha256"] for record in reader.describe_inputs(str)} == {
        f"{bucket.url}/{key}": hashlib.sha256(content).hexdigest() for key, content in contents.items()
    }


def test_glob_and_pruning_select_keys(bucket):
    for key in ("day=1/a.csv", "day=2/a.csv", "day=2/b.tsv"):
        bucket.put(key, SEVEN_CSV)
    assert list_paths(open_reader(f"{bucket.url}/*/?.csv", [RangePredicate("day", 2, 3)])) == [
        f"{bucket.url}/day=2/a.csv"
    ]
    assert len(open_reader(bucket.url).files) == 3
    assert capture_error(open_reader, f"{bucket.url}/day=3/").code == "files-not-found"


def test_listing_continues_past_one_page(bucket):
    for index in range(1050):
        bucket.put(f"log/{index}.csv", SEVEN_CSV)
    assert list_paths(open_reader(f"{bucket.url}/log")) == [f"{bucket.url}/log/{index}.csv" for index in range(1050)]


def test_copy_is_rejected(bucket):
    for key in ("log/a.csv", "log/b.csv"):
        bucket.put(key, SEVEN_CSV + SEVEN_BODY * 2)
    assert capture_error(read_rows, f"{bucket.url}/log").code == "file-copied"


def test_denied_key_is_an_error(bucket, server):
    for key in ("log/a.csv", "log/b.csv"):
        bucket.put(key, SEVEN_CSV)
    server.app.denied_suffix = "/b.csv"
    error = capture_error(read_rows, f"{bucket.url}/log")
    assert (error.code, error.location) == ("path-unreadable", f"{bucket.url}/log/b.csv")
    assert "dummy" not in str(error)


@pytest.mark.parametrize("name", ["p.csv", "p.csv.gz", "p.parquet"])
def test_dropped_connection_is_retried(name, bucket, server, file_size):
    write_parquet("p.parquet")
    contents = {"p.csv": SEVEN_CSV, "p.csv.gz": gzip.compress(SEVEN_CSV.encode())}
    bucket.put(name, contents.get(name) or Path("p.parquet").read_bytes())
    server.app.drop_count = 1
    assert read_rows(f"{bucket.url}/{name}") == SEVEN_ROWS
    assert server.app.drop_count == 0


def test_connection_that_always_drops_is_an_error(bucket, server, monkeypatch):
    monkeypatch.setattr("cmreport.readers.filesystem._MAX_SMALL_FILE_BYTES", 0)
    bucket.put("p.csv.gz", gzip.compress(SEVEN_CSV.encode()))
    server.app.drop_count = 1000
    assert capture_error(read_rows, f"{bucket.url}/p.csv.gz").code == "path-unreadable"


def test_object_replaced_during_read_is_rejected(bucket, monkeypatch):
    monkeypatch.setattr("cmreport.readers.filesystem._MAX_SMALL_FILE_BYTES", 0)
    bucket.put("p.csv", SEVEN_CSV)
    tasks = open_reader(f"{bucket.url}/p.csv").iter_batch_tasks(select_columns(LABELS))
    next(tasks)
    bucket.put("p.csv", SEVEN_CSV.replace("fraud", "legit"))
    assert capture_error(list, tasks).code == "file-changed"


def test_delta_table_is_read_at_current_version(bucket):
    for table in (SEVEN_TABLE.slice(0, 3), SEVEN_TABLE):
        write_deltalake("t", table, mode="overwrite")
    for path in filter(Path.is_file, Path("t").rglob("*")):
        bucket.put(f"lake/{path}", path.read_bytes())
    assert read_rows(f"{bucket.url}/lake/t") == SEVEN_ROWS
    assert capture_error(open_reader, f"{bucket.url}/lake/t/*.parquet").code == "table-format-files"


def test_truth_is_read_and_credentials_are_not_stored(bucket):
    for column, values in SEVEN_TABLE.to_pydict().items():
        bucket.put(
            f"{column}.csv", f"id,{column}\n" + "".join(f"{index},{value}\n" for index, value in enumerate(values))
        )
    truth = {"path": f"{bucket.url}/actual.csv"}
    results = evaluate_results({"path": f"{bucket.url}/predicted.csv", "id": "id", "truth": truth})
    assert results["sources"]["model"]["counts"] == SEVEN
    assert "dummy" not in json.dumps(results)


@pytest.mark.parametrize(
    "url", ["s3://user:dummy@bucket/p.csv?no_such_option=1", "nosuchscheme://user:dummy@host/p.csv"]
)
def test_invalid_url_is_rejected_without_its_credentials(url, bucket):
    error = capture_error(open_reader, url)
    assert error.code == "storage-url-invalid"
    assert "dummy" not in str(error)
