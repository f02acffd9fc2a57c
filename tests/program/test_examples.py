"""The commands of examples/README.md, as they stand there, on the public data."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import s3_servers

EXAMPLES = Path(__file__).parents[2] / "examples"


def commands_under(*headings):
    sections = (EXAMPLES / "README.md").read_text().split("\n## ")
    text = "".join(section for section in sections if section.startswith(headings))
    return "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))


def run_script(script, folder, environment):
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    with subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True) as shell:
        try:
            assert shell.wait(600) == 0
        finally:
            # A script that fails leaves its server behind.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("heading", "data", "least"), [("NSL-KDD", "nsl_kdd", 0.75), ("MNIST", "mnist", 0.965)]
)
def test_every_way_gives_the_same_predictions(program, public_data, tmp_path, heading, data, least):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    with s3_servers.moto() as store:
        client = store.client()
        client.create_bucket(Bucket="examples")
        environment = s3_servers.plain_environment() | store.keys
        environment |= {
            "AWS_ENDPOINT_URL_S3": store.url,
            "BUCKET": "examples",
            "DATA": str(public_data / data),
            "PATH": f"{Path(program).parent}:{os.environ['PATH']}",
            "PORT": str(*s3_servers.free_ports(1)),
        }
        run_script(commands_under(heading, "Then"), tmp_path, environment)
        model, predictions = (
            client.get_object(Bucket="examples", Key=key)["Body"].read()
            for key in ("model.mscred", "predictions.csv")
        )
    work, lines = tmp_path / "work", predictions.decode().splitlines()[1:]
    assert (work / "ml/model/model.mscred").read_bytes() == model
    assert (work / "batch.csv").read_text().splitlines() == lines
    labels = [line.rpartition(",")[2] for line in (work / "test.csv").read_text().splitlines()[1:]]
    assert np.mean(np.array([line.partition(",")[0] for line in lines]) == labels) >= least
    assert "Confusion" in (work / "report.html").read_text()
