"""SageMaker's contracts for training, serving and batches, with /opt/ml in a scratch folder."""

import csv
import http.client
import json
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import s3_servers
from connections import COLUMNS, FLOOD, GATEWAY, LEAK, ORDINARY, as_csv

FAST = {"detector": "linear,pca"}


def lay_out(prefix, hyperparameters, **channels):
    (prefix / "input/config").mkdir(parents=True, exist_ok=True)
    (prefix / "input/config/hyperparameters.json").write_text(json.dumps(hyperparameters))
    for name, file in channels.items():
        (prefix / "input/data" / name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, prefix / "input/data" / name)
    return ["sagemaker", "train", "--prefix", prefix]


def model_in(prefix):
    assert [path.name for path in (prefix / "model").iterdir()] == ["model.mscred"]
    assert not (prefix / "output/failure").exists()
    return (prefix / "model/model.mscred").read_bytes()


def test_hyperparameters_and_channels_act_as_the_flags_of_train(mscred, small, tmp_path):
    times = [line.split(",")[0] for line in small.train.read_text().splitlines()]
    bad = tmp_path / "bad.csv"
    bad.write_text(f"{times[100]},{times[300]}\n")
    hyperparameters = {
        "detector": '"linear,pca"',
        "false_alarms": "2/day",
        "min-length": "3",
        "ignore": '["m05", "m01"]',
        "off_when": '"m02<-1"',
        "timezone": "",
        "quiet": "True",
        "sagemaker_program": '"train.py"',
        "_tuning_objective_metric": "loss",
    }
    job = lay_out(tmp_path, hyperparameters, train=small.train, test=small.test, exclude=bad)
    assert mscred(*job).stderr == ""
    flags = "--detector linear,pca --false-alarms 2/day --min-length 3 --ignore m05,m01"
    flags += " --off-when m02<-1"
    mscred("train", small.train, "-o", tmp_path / "m", "--exclude", bad, *flags.split())
    assert model_in(tmp_path) == (tmp_path / "m").read_bytes()


@pytest.mark.parametrize("others", [["training", "a", "z"], ["history"]])
def test_the_channel_is_called_training_or_is_the_only_one(mscred, small, tmp_path, others):
    channels = dict.fromkeys(others, small.causes) | {others[0]: small.train}
    job = lay_out(tmp_path, FAST, **channels)
    (tmp_path / "input/data/history-manifest").touch()
    assert "5 signals learnt from 2,000 rows" in mscred(*job).stdout


@pytest.mark.parametrize(
    ("hyperparameters", "channels", "says"),
    [
        ({"epoks": "3"}, ["train"], "--epoks"),
        ({"epochs": "many"}, ["train"], '"many" is not a whole number'),
        ({"out": "elsewhere"}, ["train"], '"out" has no use here'),
        ({"only": "Flow"}, ["train"], '"Flow"'),
        (["epochs"], ["train"], "is not a JSON object"),
        ({}, ["a", "b"], 'has the channels "a", "b"'),
        ({}, [], "has no channel"),
    ],
)
def test_a_failure_is_written_down(mscred, small, tmp_path, hyperparameters, channels, says):
    job = lay_out(tmp_path, hyperparameters, **dict.fromkeys(channels, small.train))
    assert says in mscred(*job, status=2).stderr
    assert says in (tmp_path / "output/failure").read_text()
    assert not list(tmp_path.glob("model/*"))


def test_pipe_mode_and_a_missing_prefix_are_refused(mscred, tmp_path):
    (tmp_path / "input/data").mkdir(parents=True)
    os.mkfifo(tmp_path / "input/data/train_0")
    assert "Pipe mode" in mscred(*lay_out(tmp_path, {}), status=2).stderr
    gone = tmp_path / "gone"
    assert "--prefix" in mscred("sagemaker", "train", "--prefix", gone, status=2).stderr
    assert not gone.exists()


def test_sigterm_leaves_a_checkpoint_for_the_same_job_only(program, mscred, small, tmp_path):
    job = lay_out(tmp_path / "same", {}, train=small.train)
    with subprocess.Popen([program, *job], stderr=subprocess.PIPE) as process:
        assert any(line.startswith(b"mscred  epoch 1/") for line in process.stderr)
        process.terminate()
        assert b"repeat the job" in process.stderr.read()
    assert process.returncode == 1
    assert not list(tmp_path.glob("same/model/*"))
    shutil.copytree(tmp_path / "same/checkpoints", tmp_path / "other/checkpoints")

    assert "mscred  epoch 1/" not in mscred(*job).stderr
    assert model_in(tmp_path / "same") == small.model.read_bytes()
    assert not list(tmp_path.glob("same/checkpoints/*"))
    other = lay_out(tmp_path / "other", FAST, train=small.train)
    assert "starting afresh" in mscred(*other).stderr


def kill_after_the_first_epoch(*command):
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert any(b"epoch 1/" in line and b"held out" in line for line in process.stderr)
        process.kill()


def test_a_killed_job_resumes_to_the_same_model(program, mscred, small, tmp_path):
    job = lay_out(tmp_path, {}, train=small.train)
    kill_after_the_first_epoch(program, *job)
    log = mscred(*job).stderr
    assert "going on from" in log
    assert "mscred  epoch 1/" not in log
    assert model_in(tmp_path) == small.model.read_bytes()
    assert not (tmp_path / "checkpoints/model.checkpoint").exists()


def test_a_killed_trainings_checkpoint_lasts_until_that_run_is_done(
    program, mscred, small, tmp_path
):
    train = ["train", small.train, "-o", tmp_path / "m", "--detector", "mscred", "--width", "2"]
    kill_after_the_first_epoch(program, *train)
    saved = (tmp_path / "m.checkpoint").read_bytes()
    mscred(*train, "--epochs", 1)
    assert (tmp_path / "m.checkpoint").read_bytes() == saved
    mscred(*train)
    assert not (tmp_path / "m.checkpoint").exists()


class Endpoint:
    def __init__(self, process, port):
        self.process, self.port = process, port

    def ask(self, method, path, body=None, headers=None, status=200):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            text = reply.read().decode()
        finally:
            connection.close()
        assert reply.status == status, text
        return text

    def invoke(self, body, kind="text/csv", accept=None, status=200):
        headers = {"Content-Type": kind} | ({"Accept": accept} if accept else {})
        return self.ask("POST", "/invocations", body, headers, status)


@contextmanager
def served(program, model, prefix, **variables):
    (prefix / "model").mkdir()
    shutil.copy(model, prefix / "model/model.mscred")
    [port] = s3_servers.free_ports(1)
    command = [program, "sagemaker", "serve", "--prefix", prefix, "--host", "127.0.0.1"]
    environment = os.environ | {"SAGEMAKER_BIND_TO_PORT": str(port)} | variables
    with subprocess.Popen(command, env=environment) as process:
        try:
            endpoint, deadline = Endpoint(process, port), time.monotonic() + 30
            while True:
                try:
                    endpoint.ask("GET", "/ping")
                    break
                except ConnectionError:
                    assert process.poll() is None
                    assert time.monotonic() < deadline
                    time.sleep(0.02)
            yield endpoint
        finally:
            process.kill()


@pytest.fixture(scope="module")
def endpoint(program, small, tmp_path_factory):
    with served(program, small.model, tmp_path_factory.mktemp("ml")) as running:
        yield running


@pytest.fixture(scope="module")
def detected(mscred, small, tmp_path_factory):
    """The scores' text, and the events' rows."""
    scores, events = (tmp_path_factory.mktemp("detected") / name for name in ("s.csv", "e.csv"))
    mscred("detect", small.model, small.test, "--scores", scores, "--events", events)
    return scores.read_text(), list(csv.DictReader(events.read_text().splitlines()))


def assert_same_scores(results, scores):
    for result, row in zip(results, csv.DictReader(scores.splitlines()), strict=True):
        assert (result["time"], result["status"]) == (row["time"], row["status"])
        assert result["alarm"] == (row["alarm"] == "1")
        score = pytest.approx(float(row["score"]), rel=1e-5) if row["score"] else None
        assert result["score"] == score


def test_serving_gives_the_scores_of_detect_and_keeps_no_state(endpoint, small, detected):
    for accept in (None, "text/csv"):
        assert endpoint.invoke(small.test.read_bytes(), accept=accept) == detected[0]


def test_serving_takes_and_gives_json(endpoint, small, detected):
    scores, events = detected
    header, *lines = csv.reader(small.test.read_text().splitlines())
    rows = [dict(zip(header, [line[0], *map(float, line[1:])], strict=True)) for line in lines]
    reply = json.loads(endpoint.invoke(json.dumps(rows), "application/json"))
    assert_same_scores(reply["results"], scores)
    assert events
    assert [event["start"] for event in reply["events"]] == [event["start"] for event in events]
    assert "notes" in reply
    text = endpoint.invoke(small.test.read_bytes(), accept="application/jsonlines")
    assert_same_scores(map(json.loads, text.splitlines()), scores)


def test_serving_names_bad_input_and_goes_on(endpoint, small):
    renamed = small.test.read_text().replace("m03", "m03 rate")
    assert 'no column "m03"' in json.loads(endpoint.invoke(renamed, status=400))["error"]
    endpoint.invoke("", status=400)
    endpoint.invoke("[{", "application/json", status=400)
    endpoint.ask("GET", "/ping")


def test_serving_has_none_of_the_routes_that_need_accounts(endpoint):
    for path in ("/", "/api/v1/session", "/api/v1/streams"):
        endpoint.ask("GET", path, status=404)


def test_serving_a_batch_takes_a_whole_file_of_six_megabytes(endpoint, small, detected):
    limits = json.loads(endpoint.ask("GET", "/execution-parameters"))
    assert limits["MaxConcurrentTransforms"] >= 1
    assert 6 <= limits["MaxPayloadInMB"] <= 100 // limits["MaxConcurrentTransforms"]
    assert limits["BatchStrategy"] in ("MULTI_RECORD", "SINGLE_RECORD")
    header, *lines = small.test.read_text().splitlines()
    remark = "x" * ((6 << 20) // len(lines) - max(map(len, lines)) - 3)
    body = "\n".join([header + ",remark", *(f"{line},{remark}" for line in lines)])
    assert endpoint.invoke(body, accept="text/csv") == detected[0]


def test_serving_ends_on_sigterm(program, small, tmp_path):
    with served(program, small.model, tmp_path) as running:
        running.process.terminate()
        assert running.process.wait(30) == 0


def test_serving_without_a_model_fails_at_once(mscred, tmp_path):
    (tmp_path / "model").mkdir()
    command = ["sagemaker", "serve", "--prefix", tmp_path, "--host", "127.0.0.1"]
    assert str(tmp_path / "model") in mscred(*command, status=2).stderr


def test_the_examples_requests_are_ones_that_sagemaker_takes(small, tmp_path):
    script = Path(__file__).parents[2] / "deploy/sagemaker_example.py"
    role = "arn:aws:iam::123456789012:role/mscred"
    with s3_servers.moto() as aws:
        environment = s3_servers.plain_environment() | aws.keys
        environment |= {"AWS_ENDPOINT_URL": aws.url, "AWS_DEFAULT_REGION": "us-east-1"}
        environment["HOME"] = str(tmp_path)
        command = [sys.executable, script, "mscred:latest", role, "s3://plant/pump", small.test]
        subprocess.run(command, env=environment, check=True, timeout=60)
        sagemaker = aws.client("sagemaker")
        [batch] = sagemaker.list_transform_jobs()["TransformJobSummaries"]
        batch = sagemaker.describe_transform_job(TransformJobName=batch["TransformJobName"])
        assert batch["TransformInput"]["SplitType"] == "None"
        assert sagemaker.list_endpoints()["Endpoints"] == []


def test_a_classifier_answers_a_line_for_a_line_with_a_header_or_without(program, mscred, tmp_path):
    text = as_csv([ORDINARY, FLOOD, LEAK])
    (tmp_path / "in.csv").write_text(text)
    mscred("classify", "predict", GATEWAY, tmp_path / "in.csv", "--out", tmp_path / "out.csv")
    with served(program, GATEWAY, tmp_path) as endpoint:
        pieces = [endpoint.invoke(line) for line in text.splitlines(keepends=True)[2:]]
        first = endpoint.invoke("".join(text.splitlines(keepends=True)[:2]))
        joined = list(csv.DictReader((first + "".join(pieces)).splitlines()))
        expected = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
        assert [row["verdict"] for row in joined] == [row["verdict"] for row in expected]
        (result,) = json.loads(endpoint.invoke(json.dumps(FLOOD), "application/json"))["results"]
        assert result["novelty"] == pytest.approx(float(expected[1]["novelty"]), rel=1e-4)
        lines = endpoint.invoke(text, accept="application/jsonlines").splitlines()
        assert [json.loads(line)["class"] for line in lines] == [row["class"] for row in expected]
        assert "row 1: column" in endpoint.invoke("https,closed,2,many,1,0,2\n", status=400)
        assert "no column" in endpoint.invoke("https,closed,2\nhttp,closed,3\n", status=400)


def classes_in_pieces(endpoint, text, lines_a_piece):
    """As SplitType=Line sends a file, and AssembleWith=Line joins the answers."""
    lines = text.splitlines()
    starts = range(0, len(lines), lines_a_piece)
    joined = "".join(endpoint.invoke("\n".join(lines[i : i + lines_a_piece])) for i in starts)
    return [row["class"] for row in csv.DictReader(joined.splitlines())]


def test_a_batch_refuses_a_header_that_its_later_pieces_would_belie(program, tmp_path):
    records = [ORDINARY, FLOOD, LEAK]
    order = [*COLUMNS[:3], "bytes_out", "bytes_in", *COLUMNS[5:]]
    swapped = [{name: record[name] for name in order} for record in records]
    with served(program, GATEWAY, tmp_path, SAGEMAKER_BATCH="true") as batch:
        for text in as_csv(swapped), as_csv([r | {"kind": "x"} for r in swapped]), ",".join(order):
            error = json.loads(batch.invoke(text, status=400))["error"]
            assert 'column 4 is "bytes_out", but a batch transform needs "bytes_in"' in error
        lines = "\n".join(map(json.dumps, swapped))
        expected = batch.invoke(as_csv(records))
        assert batch.invoke(lines, "application/jsonlines", "text/csv") == expected
    (tmp_path / "live").mkdir()
    with served(program, GATEWAY, tmp_path / "live") as endpoint:
        assert endpoint.invoke(as_csv(swapped)) == expected


def test_a_batch_takes_a_last_column_of_labels_and_a_header_alone(program, tmp_path):
    records = [ORDINARY, FLOOD, ORDINARY, FLOOD]
    labels = ["normal", "kind", "", "never seen"]
    text = as_csv([record | {"kind": label} for record, label in zip(records, labels, strict=True)])
    with served(program, GATEWAY, tmp_path, SAGEMAKER_BATCH="true") as batch:
        expected = classes_in_pieces(batch, as_csv(records), 100)
        assert expected[0] != expected[1]
        for lines_a_piece in (1, 2, 100):
            assert classes_in_pieces(batch, text, lines_a_piece) == expected
        header = ",".join(COLUMNS) + "\r\n"
        assert batch.invoke(header, accept="application/jsonlines") == ""
        assert json.loads(batch.invoke(header, accept="application/json"))["results"] == []
        assert "no column" in batch.invoke(",".join(COLUMNS[1:]), status=400)


@pytest.mark.parametrize("columns", ["y,a,b", "a,y,b", "a,b,y", ",a,y,b"])
def test_a_batch_has_its_label_where_training_had_it(program, mscred, tmp_path, columns):
    chance = random.Random(0)
    pairs = [(chance.randrange(2), chance.randrange(2)) for _ in range(400)]
    cells = [{"": row, "a": a, "b": b, "y": a * (1 - b)} for row, (a, b) in enumerate(pairs)]
    records = [{name: record[name] for name in columns.split(",")} for record in cells]
    (tmp_path / "in.csv").write_text(as_csv(records))
    mscred("classify", "train", tmp_path / "in.csv", "--label", "y", "-o", tmp_path / "m")
    with served(program, tmp_path / "m", tmp_path, SAGEMAKER_BATCH="true") as batch:
        expected = [str(record["y"]) for record in records[:20]]
        for lines_a_piece in (1, 7):
            assert classes_in_pieces(batch, as_csv(records[:20]), lines_a_piece) == expected
        stray = as_csv([records[0] | {"y": 17.5}]).splitlines()[1]
        assert "must be the label" in batch.invoke(stray, status=400)


def test_a_detectors_batch_fails_if_its_file_is_split(program, quick, tmp_path):
    header, *lines = quick.test.read_text().splitlines()
    names, first = header.split(","), lines[0].split(",")
    record = json.dumps(dict(zip(names, [first[0], *map(float, first[1:])], strict=True)))
    with served(program, quick.model, tmp_path, SAGEMAKER_BATCH="true") as batch:
        assert ",ok" in batch.invoke("\n".join([header, *lines[:200]]))
        for piece in header, "\n".join(lines[200:400]), f"{header}\n{lines[0]}":
            assert "SplitType must be None" in batch.invoke(piece, status=400)
        assert "SplitType must be None" in batch.invoke(record, "application/jsonlines", status=400)


def test_conditions_are_a_hyperparameter(mscred, small, tmp_path):
    mscred(*lay_out(tmp_path, {"conditions": ["m01", "m02"], "epochs": 1}, train=small.train))
    summary = json.loads(mscred("info", tmp_path / "model/model.mscred", "--json").stdout)
    assert summary["conditions"] == ["m01", "m02"]
