"""Fleets on a Ray of their own, and what is settled before any Ray starts."""

import contextlib
import ipaddress
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest
import s3_servers
from mscred_fleet import cluster, s3, summary
from mscred_fleet.errors import Failure
from mscred_fleet.options import parse
from mscred_fleet.plan import contents, find_assets, plan
from mscred_fleet.task import Outcome, Task, perform, recorded
from rig import PROGRAM, QUICK, Fleet, ended, environment, is_gone, kill, until
from s3_servers import free_ports


def lasting_descendants(driver):
    """Without the gate, whose naps come and go."""
    found = []
    for each in psutil.Process(driver.pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [each] * (not is_gone(each) and each.name() not in ("sleep", "mscred"))
    return found


def test_a_killed_or_interrupted_run_leaves_no_process_and_keeps_its_work(
    alone, sample, folder_with, tmp_path, short_folder
):
    # The larger file goes first, and the gate lets it pass.
    data = folder_with("data", {"early.csv": sample.test, "late.csv": sample.train})
    models = tmp_path / "models"
    command = ["train", data, "-o", models, *QUICK, "--json"]
    alone.gate.shut()

    def start_until_held():
        alone.gate.forget()
        driver = alone.start(*command)
        until(lambda: alone.gate.held() and (models / ".fleet/early.json").exists())
        return driver, [*lasting_descendants(driver), psutil.Process(alone.gate.held()[0].pid)]

    driver, family = start_until_held()
    lasting = [psutil.Process(driver.pid), *family]
    assert not [each for each in lasting if "dashboard.py" in " ".join(each.cmdline())]
    sockets = [socket for each in lasting for socket in each.net_connections()]
    assert sockets
    for socket in sockets:
        address = ipaddress.ip_address(socket.laddr.ip)
        assert (getattr(address, "ipv4_mapped", None) or address).is_loopback
    # Left alone, Ray's two agents spend a minute trying to report the death.
    agents = [each for each in family if "agent" in str(each.cmdline()[:3]).lower()]
    driver.kill()
    try:
        until(lambda: all(is_gone(each) for each in family if each not in agents))
    finally:
        kill(family)

    left = set(short_folder.iterdir())
    driver, family = start_until_held()
    driver.send_signal(signal.SIGTERM)
    assert ended(driver, status=1).statuses == {"early": "skipped", "late": "unfinished"}
    until(lambda: all(map(is_gone, family)))
    assert set(short_folder.iterdir()) == left

    alone.gate.open()
    cpus = min(2, len(os.sched_getaffinity(0)))
    assert alone(*command, "--cpus", cpus).statuses == {"early": "skipped", "late": "done"}
    assert f"--threads={cpus} --device=cpu" in alone.gate.runs()[-1].line
    assert (models / "late.mscred").read_bytes() == sample.model.read_bytes()
    assert sorted(os.listdir(models)) == [".fleet", "early.mscred", "late.mscred", "summary.csv"]


def test_finished_depends_on_the_flags_that_decide_the_result(
    sample, folder_with, tmp_path, monkeypatch
):
    monkeypatch.setenv("MSCRED_PROGRAM", PROGRAM)
    monkeypatch.chdir(tmp_path)
    folder_with("data", {"a.csv": sample.train})
    Path("faults.csv").write_text("start,end\n2021-01-01T05:00:00,2021-01-01T06:00:00\n")

    def tasks(flags):
        return plan(parse(f"train data -o models {flags}".split()))[0]

    flags = "--detector pca --exclude faults.csv"
    assert perform(*tasks(flags), []).status == "done"
    assert not tasks(f"--exclude={tmp_path}/faults.csv --detector=pca --cpus 2 --quiet")
    assert tasks(f"{flags} --seed 1")
    assert tasks(f"{flags} --force")
    assert tasks("--detector pca")
    Path("faults.csv").write_text("start,end\n")
    assert tasks(flags)


def test_a_bucket_with_object_lock_takes_the_records():
    with s3_servers.moto() as store:
        store.client().create_bucket(Bucket="locked")
        store.meddle = lambda request: s3_servers.object_lock_refusal(request.environ)
        variables = s3_servers.plain_environment() | store.keys | {"AWS_ENDPOINT_URL": store.url}
        with patch.dict(os.environ, variables, clear=True):
            try:
                s3.S3().write("s3://locked/summary.csv", b"rank\n")
                assert s3.S3().read("s3://locked/summary.csv") == b"rank\n"
            finally:
                s3.client.cache_clear()


def test_a_record_of_version_1_is_read(tmp_path):
    output = tmp_path / "a.mscred"
    output.write_text("model")
    os.utime(output, ns=(0, 1_700_000_000_000_000_000))
    task = Task("a", [], [str(output)], str(Path(__file__).with_name("record-v1.json")), "ab12", 0)
    figures = {"signals": 5, "rows": 2000, "held_out_rows": 1955}
    assert recorded(task) == Outcome("a", "skipped", figures, ["a note."])
    # Such a record of `detect` lacks the health, so the work is done again.
    assert recorded(replace(task, arguments=["detect"])) is None


def test_the_silent_rank_first_and_then_the_least_healthy():
    assets = {
        "well": (99, 0),
        "spike": (95, 1),
        "worn": (40, 1),
        "wearing": (70, 0),
        "silent": (None, 0),
    }
    outcomes = [
        Outcome(name, "done", {"health": health, "events": events, "peak_ratio": health})
        for name, (health, events) in assets.items()
    ]
    order = [row["asset"] for row in summary.ranked("detect", outcomes)]
    assert order == ["silent", "worn", "spike", "wearing", "well"]


def test_a_ray_that_might_leave_loopback_is_refused(monkeypatch):
    import ray

    with monkeypatch.context() as changes:
        changes.setattr(ray, "__version__", "9.0.0")
        with pytest.raises(Failure, match="Ray 9.0.0 is not known"):
            cluster.without_extra_processes()
    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    with pytest.raises(Failure, match="is not known"):
        cluster.without_extra_processes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train data -o out --epoch 3", "--epoch"),
        ("train data -o out --step soon", '"soon"'),
        ("train data -o out --seed", "lacks its value"),
        ("train data -o out --threads 2", "--cpus"),
        ("train data -o out --exclude absent.csv", "absent.csv is missing"),
        ("train data -o out --cpus 0", "at least 1"),
        ("train data -o out --gpus nan", "from 0.01 to 1"),
        ("train data -o out --address ray://127.0.0.1:1", "HOST:PORT"),
        ("train data -o data/models", "outside"),
        ("train absent -o out", "cannot be listed"),
        ("train data/a.csv -o out", "Not a directory"),
        ("train litter -o out", "holds no asset"),
        ("detect litter data -o out", "holds no .mscred"),
        ("detect out data -o out", "models' folder"),
    ],
)
def test_bad_usage_is_one_error_before_any_work(folder_with, tmp_path, line, message):
    folder_with("data", {"a.csv": "", "b.csv": ""})
    folder_with("litter", {".DS_Store": ""})
    with Fleet() as fleet:
        (error,) = fleet(*line.split(), status=2, cwd=tmp_path).errors.splitlines()
    assert message in error


def test_every_format_is_an_asset_but_not_beside_delimited_text(folder_with, tmp_path):
    files = dict.fromkeys(["a.xlsx", "b.JSONL.zst", "c.zip", "d.pdf"], "")
    for name, more, assets, read in [
        ("others", {}, ["a", "b", "c"], ["a.xlsx", "b.JSONL.zst", "c.zip"]),
        ("text", {"e.csv.xz": ""}, ["e"], ["e.csv.xz"]),
    ]:
        folder = folder_with(name, files | more)
        options = parse(["train", str(folder), "-o", str(tmp_path / "out")])
        assert list(find_assets(options)) == assets
        assert [file.below for file in contents(options.data)] == read


def test_more_cpus_than_the_machine_has_is_an_error(folder_with, tmp_path):
    command = ["train", folder_with("data", {"a.csv": ""}), "-o", tmp_path / "out"]
    with Fleet() as fleet:
        assert "too small for --cpus 9999" in fleet(*command, "--cpus=9999", status=2).errors


def test_what_is_missing_is_named(folder_with, tmp_path):
    command = ["train", folder_with("data", {"a.csv": ""}), "-o", tmp_path / "out"]
    with Fleet("--address", f"127.0.0.1:{free_ports(1)[0]}") as fleet:
        assert "no Ray answers" in fleet(*command, status=1).errors
    with Fleet(MSCRED_PROGRAM=tmp_path / "absent") as fleet:
        assert f"cannot run {tmp_path}/absent" in fleet(*command, status=1).errors
    without_packages = [sys.executable, "-S", "-m", "mscred_fleet", *command]
    done = subprocess.run(without_packages, env=environment(), capture_output=True, text=True)
    assert done.returncode == 1
    assert "pip install 'mscred[fleet]'" in done.stderr


def test_the_wheels_command_becomes_the_program():
    script = [sys.executable, "-c", "from mscred_fleet.program import main; main()"]
    done = subprocess.run([*script, "info", "absent"], env=environment(), capture_output=True)
    assert done.returncode == 2
    assert done.stderr.startswith(b"error: ")
    assert b"absent" in done.stderr
