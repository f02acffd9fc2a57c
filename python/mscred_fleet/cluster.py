"""Starts or joins Ray, and runs tasks on it. Ray is imported late, as that reads its variables."""

import logging
import os
import secrets
import signal
import socket
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any
from unittest.mock import DEFAULT, patch
from urllib.parse import urlsplit

from .errors import BadInput, Failure
from .options import Options
from .task import Outcome, Task, perform

RETRIES = 3
# In which a local run was seen to stay on loopback. pyproject.toml has the same bounds.
CHECKED_VERSIONS = ["2.61"]
LOCAL_VARIABLES = {
    # Whatever the name says, this keeps Ray on loopback on Linux too.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}
# Tasks and outcomes are small, and Ray would reserve a third of the memory.
OBJECT_STORE_BYTES = 80 * 2**20
QUIETLY: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


def without_extra_processes() -> Any:
    """A context in which a head node starts no dashboard, autoscaler or relay of logs.

    Even with the dashboard and the usage statistics off, Ray starts the first, and it calls the
    metadata addresses of three clouds. One machine needs neither of the others. `ray.init` has no
    setting for any of them, so private methods are replaced.
    """
    import ray

    methods = ("start_api_server", "start_monitor", "start_log_monitor")
    if ray.__version__.rpartition(".")[0] in CHECKED_VERSIONS:
        node = getattr(sys.modules.get("ray._private.node"), "Node", None)
        if all(hasattr(node, method) for method in methods):
            return patch.multiple(node, **dict.fromkeys(methods, DEFAULT))
    raise Failure(
        f"Ray {ray.__version__} is not known to stay on this machine. Run: pip install "
        "'mscred[fleet]', or start a cluster yourself and give --address."
    )


def start_local(folder: str) -> None:
    os.environ.update(LOCAL_VARIABLES)
    # Without a token, any user of this machine could run code as this one.
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    import ray

    allowed = len(os.sched_getaffinity(0))
    with without_extra_processes():
        ray.init(
            address="local",
            # Ray knows a container's quota.
            num_cpus=allowed if allowed != os.cpu_count() else None,
            include_dashboard=False,
            object_store_memory=OBJECT_STORE_BYTES,
            _temp_dir=folder,
            **QUIETLY,
        )


def check_reachable(address: str) -> None:
    """Ray itself would try for many minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if not parts.hostname or not parts.port or parts.path:
            raise ValueError
    except ValueError:
        raise BadInput(f'--address must be HOST:PORT or auto, not "{address}".') from None
    try:
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except OSError as fault:
        raise Failure(f"no Ray answers at {address}: {fault.strerror or fault}.") from fault


def join(address: str) -> None:
    import ray

    ray.init(address=address, **QUIETLY)


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    if address not in (None, "auto"):
        check_reachable(str(address))
    with ExitStack() as stack:
        # Standard output is for the summary alone.
        stack.enter_context(redirect_stdout(sys.stderr))
        on_termination = signal.getsignal(signal.SIGTERM)
        try:
            if address is None:
                folder = tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True)
                start_local(stack.enter_context(folder))
            else:
                join(address)
        except Exception as fault:
            action = "start Ray" if address is None else f"join Ray at {address}"
            raise Failure(f"cannot {action}: {fault}") from fault
        import ray

        stack.callback(ray.shutdown)
        signal.signal(signal.SIGTERM, on_termination)
        yield


def shortage(options: Options) -> str | None:
    """Why no living node can take a task."""
    import ray

    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
    sizes = sorted({(node.get("CPU", 0), node.get("GPU", 0)) for node in nodes}, reverse=True)
    if any(cpus >= options.cpus and gpus >= options.gpus for cpus, gpus in sizes):
        return None
    asked = f"--cpus {options.cpus}" + f" --gpus {options.gpus:g}" * (options.gpus > 0)
    there = "; ".join(f"CPUs: {cpus:g}, GPUs: {gpus:g}" for cpus, gpus in sizes)
    if options.address is None:
        return f"this machine is too small for {asked} ({there})."
    return f"no node is large enough for {asked} ({there}). If one will come, allow it --wait."


def outcome_of(task: Task, reference: Any) -> Outcome:
    import ray

    try:
        outcome: Outcome = ray.get(reference)
        return outcome
    except ray.exceptions.RayError as fault:
        cause = getattr(fault, "cause", None) or fault
        error = str(cause).strip().partition("\n")[0]
        return Outcome(task.asset, "failed", error=error or type(cause).__name__)


def run(tasks: list[Task], options: Options) -> Iterator[Outcome]:
    """Yields each task's outcome as it ends. Needs `connected`."""
    import ray

    patience = options.wait if options.address else 0
    if patience == 0 and (reason := shortage(options)):
        raise BadInput(reason)
    remote = ray.remote(
        num_cpus=options.cpus,
        num_gpus=options.gpus,
        max_retries=RETRIES,
        # The worker itself never holds a GPU's memory, so it may serve again.
        max_calls=0,
    )(perform)
    resources = [f"--threads={options.cpus}", f"--device={'cuda' if options.gpus else 'cpu'}"]
    # It is waiting tasks that make an autoscaler add nodes.
    pending = {remote.remote(task, resources): task for task in tasks}
    kills: Counter[str] = Counter()
    last_fit = time.monotonic()
    while pending:
        ready, _ = ray.wait(list(pending), timeout=1)
        for reference in ready:
            task = pending.pop(reference)
            outcome = outcome_of(task, reference)
            kills[task.asset] += outcome.killed
            # Ray's own retry_exceptions would print a traceback at each try.
            if outcome.killed and kills[task.asset] <= RETRIES:
                pending[remote.remote(task, resources)] = task
            else:
                yield outcome
        if ready or not (reason := shortage(options)):
            last_fit = time.monotonic()
        elif time.monotonic() - last_fit > patience:
            raise Failure(reason)
