"""The server as other programs see it: OpenAPI, Prometheus, CloudWatch and Open Inference."""

import json
import re
import subprocess
import time

import numpy as np
import openapi_spec_validator
import pytest
import tritonclient.http as triton
from contract import DOCUMENT
from feeds import OPEN
from prometheus_client.parser import text_string_to_metric_families
from services import server_program
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

ODD_NAME = 'a "b" \\n {c},\u00e9\nd'


def test_the_served_openapi_document_is_valid(server):
    served = server.get("openapi.json", role=None)
    openapi_spec_validator.validate(served)
    assert served == DOCUMENT


@pytest.fixture(scope="module")
def metrics(serve_for_module, quick, feed):
    server = serve_for_module({ODD_NAME: quick.model, "unused": quick.model})
    server.send(ODD_NAME, feed[:OPEN].csv)
    server.send(ODD_NAME, "nonsense", status=400)
    server.get("streams/no such stream/rows", status=404)
    return server.call("GET", "/metrics", role="viewer")


def test_promtool_accepts_the_metrics(metrics):
    promtool = server_program("promtool")
    done = subprocess.run([promtool, "check", "metrics"], input=metrics.body, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_metrics_count_rows_under_any_name_and_callers_cannot_add_labels(metrics):
    assert metrics.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    samples = [s for family in text_string_to_metric_families(metrics.text) for s in family.samples]
    rows = {s.labels["stream"]: s.value for s in samples if s.name == "mscred_rows_total"}
    assert rows == {ODD_NAME: OPEN, "unused": 0}
    assert not re.search("no.{1,3}such", metrics.text)


def test_status_counts_rows_and_requests_by_route(server, feed):
    for piece in feed[:30].pieces(10):
        server.send("pump", piece.csv)
    status = server.get("status")
    [route] = [r for r in status["routes"] if r["route"] == "POST /api/v1/streams/{model}/rows"]
    assert (status["streams"], status["rows"], route["requests"], route["errors"]) == (1, 30, 3, 0)
    assert 0 < route["p50_ms"] <= route["p99_ms"] <= route["max_ms"]


def test_cloudwatch_lines_follow_the_embedded_metric_format(serve, quick, feed):
    server = serve({"pump": quick.model, "unused": quick.model}, "--cloudwatch", "Plant/North")
    server.send("pump", feed[:OPEN].csv)
    server.stop()
    lines = [json.loads(line) for line in server.stdout.splitlines() if line.startswith("{")]
    units = {"None", "Count", "Seconds", "Milliseconds", "Bytes", "Percent", "Count/Second"}
    for line in lines:
        assert isinstance(line["_aws"]["Timestamp"], int)
        assert abs(line["_aws"]["Timestamp"] / 1000 - time.time()) < 600
        [directive] = line["_aws"]["CloudWatchMetrics"]
        assert directive["Namespace"] == "Plant/North"
        assert directive["Dimensions"]
        assert all(isinstance(line[key], str) for keys in directive["Dimensions"] for key in keys)
        assert 0 < len(directive["Metrics"]) <= 100
        for metric in directive["Metrics"]:
            assert type(line[metric["Name"]]) in (int, float)
            assert metric.get("Unit", "None") in units
    assert sum(line["Rows"] for line in lines if line.get("Stream") == "pump") == OPEN


@pytest.fixture(scope="module")
def inference(serve_for_module, small):
    return serve_for_module({"pump": small.model})


@pytest.fixture
def client(inference):
    with triton.InferenceServerClient(f"127.0.0.1:{inference.port}") as client:
        yield client


@pytest.fixture(scope="module")
def rows(feed):
    return np.array([list(row.values()) for row in feed[:300].without("time").rows])


def test_a_triton_client_finds_the_model(client, inference):
    headers = inference.authorization("ingest")
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.get_server_metadata(headers=headers)["name"] == "mscred"
    assert client.is_model_ready("pump", headers=headers)
    assert not client.is_model_ready("fan", headers=headers)
    metadata = client.get_model_metadata("pump", headers=headers)
    assert [(tensor["name"], tensor["shape"]) for tensor in metadata["inputs"]] == [
        ("rows", [-1, 5])
    ]
    assert metadata["parameters"]["columns"] == ["m01", "m02", "m03", "m04", "m05"]
    with pytest.raises(InferenceServerException, match="fan"):
        client.get_model_metadata("fan", headers=headers)


@pytest.mark.parametrize("binary", [True, False], ids=["binary", "JSON"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_triton_client_gets_the_results_of_detect(
    mscred, small, feed, client, inference, rows, dtype, binary
):
    expected = feed[:300].detect(mscred, small.model).results
    blame = np.array([list(row["blame"].values()) for row in expected])
    tensor = triton.InferInput("rows", list(rows.shape), np_to_triton_dtype(dtype))
    tensor.set_data_from_numpy(rows.astype(dtype), binary_data=binary)
    found = client.infer(
        "pump", [tensor], request_id="7", headers=inference.authorization("ingest")
    )
    assert found.get_response()["id"] == "7"
    assert found.as_numpy("score") == pytest.approx(
        [row["score"] or 0 for row in expected], rel=1e-3
    )
    assert found.as_numpy("contributions") == pytest.approx(blame, rel=1e-3, abs=1e-4)
    assert found.as_numpy("alarm").tolist() == [row["alarm"] for row in expected]
    assert found.as_numpy("status").tolist() == [row["status"] for row in expected]
    assert inference.get("streams/pump")["rows"] == 0


def request(rows, **changes):
    tensor = {"name": "rows", "datatype": "FP64", "shape": rows.shape, "data": rows.tolist()}
    return {"inputs": [tensor | changes]}


def test_nested_data_equals_flat_and_outputs_can_be_chosen(inference, rows):
    path = "/v2/models/pump/infer"
    flat = inference.post(path, request(rows, data=rows.ravel().tolist()))["outputs"]
    chosen = inference.post(path, request(rows) | {"outputs": [{"name": "score"}]})["outputs"]
    assert chosen == [output for output in flat if output["name"] == "score"] != []


def test_a_tensor_that_does_not_fit_is_refused(inference, rows):
    path, rows = "/v2/models/pump/infer", rows[:4]
    for body in [
        {"inputs": []},
        request(rows[:, :4]),
        request(rows, name="columns"),
        request(rows, datatype="BYTES"),
        request(rows, shape=[5, 5]),
        request(rows, shape=[-4, 5]),
        request(rows, shape=[1 << 62, 5]),
        request(rows, data=["x"] * 20),
        request(rows) | {"outputs": [{"name": "verdict"}]},
    ]:
        inference.post(path, body, status=400)
    body = request(rows, parameters={"binary_data_size": rows.nbytes})
    del body["inputs"][0]["data"]
    text = json.dumps(body).encode()
    for length, data in ((len(text), rows.tobytes()[:-1]), (1 << 20, rows.tobytes())):
        headers = {"Inference-Header-Content-Length": str(length)}
        inference.post(path, text + data, headers=headers, status=400)
