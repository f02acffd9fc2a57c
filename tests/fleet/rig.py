"""The command, Ray nodes on loopback, and a stand-in that lets a test hold the program's runs."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
from s3_servers import plain_environment

ROOT = Path(__file__).parents[2]
PROGRAM = os.environ.get("MSCRED_PROGRAM", str(ROOT / "build/bin/mscred"))
COMMAND = [sys.executable, "-m", "mscred_fleet"]
QUICK = ["--detector", "linear,pca"]

# Only runs on a worker have --json. Each is logged, and waits while the gate is shut.
GATED = """#!/bin/bash
if [[ $* == *--json ]]; then
  printf '%s\\t' $$ $PPID "$NODE" "$CUDA_VISIBLE_DEVICES" "$*" >"{folder}/.$$"
  mv "{folder}/.$$" "{folder}/$(date +%s%N).run"
  [[ $* == *crashes* ]] && kill -KILL $$
  while [[ -e "{folder}/shut" && $* != *early* ]]; do sleep 0.05; done
fi
exec "{program}" "$@"
"""


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def kill_with_descendants(started):
    if started.poll() is None:
        parent = psutil.Process(started.pid)
        kill([parent, *parent.children(recursive=True)])
    started.wait()


def environment(**more):
    plain = {name: value for name, value in plain_environment().items() if name[:4] != "RAY_"}
    ours = {
        "PYTHONPATH": ROOT / "build/python",
        "MSCRED_PROGRAM": PROGRAM,
        "CUDA_VISIBLE_DEVICES": "",
    }
    return plain | {name: str(value) for name, value in (ours | more).items()}


class Gate:
    def __init__(self, folder):
        self.folder = folder
        self.program = folder / "mscred"
        self.program.write_text(GATED.format(folder=folder, program=PROGRAM))
        self.program.chmod(0o755)

    def shut(self):
        (self.folder / "shut").touch()

    def open(self):
        (self.folder / "shut").unlink(missing_ok=True)

    def forget(self):
        for file in self.folder.glob("*.run"):
            file.unlink()

    def runs(self):
        def run(pid, worker, node, gpus, line, _):
            return SimpleNamespace(
                pid=int(pid), worker=int(worker), node=node, gpus=gpus, line=line
            )

        files = sorted(self.folder.glob("*.run"))
        return [run(*file.read_text(errors="replace").split("\t")) for file in files]

    def held(self):
        return [run for run in self.runs() if "early" not in run.line]


class Fleet:
    """Runs the command with some flags and variables, and ends whatever it leaves running."""

    def __init__(self, *flags, **variables):
        self.flags, self.variables, self.started = flags, variables, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            kill_with_descendants(process)

    def start(self, *arguments, **options):
        process = subprocess.Popen(
            [*COMMAND, *map(str, arguments), *self.flags],
            env=environment(**self.variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.started.append(process)
        return process

    def __call__(self, *arguments, status=0, **options):
        return ended(self.start(*arguments, **options), status)


def ended(process, status=0):
    out, errors = process.communicate(timeout=120)
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    done = SimpleNamespace(out=out, errors=errors)
    if "--json" in process.args and out:
        done.assets = {row["asset"]: row for row in json.loads(out)["assets"]}
        done.statuses = {name: row["status"] for name, row in done.assets.items()}
    return done


class Cluster:
    """A head node, to which tests add others."""

    def __init__(self, variables):
        self.host = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("ray_nodes.py")],
            env=environment(**variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.variables = variables

    def __enter__(self):
        self.add("head")
        return self

    def __exit__(self, *_):
        kill_with_descendants(self.host)

    def add(self, name, gpu=""):
        print(json.dumps({"NODE": name, "CUDA_VISIBLE_DEVICES": gpu}), file=self.host.stdin)
        self.host.stdin.flush()
        self.address, raylet = self.host.stdout.readline().split()
        return psutil.Process(int(raylet))

    @contextlib.contextmanager
    def node(self, name, gpu=""):
        """Ends as by a power cut."""
        raylet = self.add(name, gpu)
        try:
            yield
        finally:
            kill([raylet, *raylet.children(recursive=True)])
