"""The manual's examples run, and its links lead somewhere.

A page's `sh` blocks run in order in one shell, and then its `python` blocks in one process, in a
copy of `inputs`. Every block runs unless NOT_RUN says why it cannot.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import s3_servers
from connections import FLOOD, GATEWAY, ORDINARY, as_csv, office

ROOT = Path(__file__).parents[2]
PAGES = [
    "README.md",
    "examples/README.md",
    *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md")),
]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
RUN = ("sh", "python")
ONLY_SHOWN = ("text", "csv", "json", "js", "cpp", "cmake", "yaml", "toml")

# For each page: the start of a block, or "" for all of them, and why it does not run here.
NOT_RUN = {
    "README.md": {"make demo": "builds; test_main_job.py runs the demo's commands"},
    "examples/README.md": {"": "test_examples.py runs them"},
    "docs/cloud.md": {"docker build": "needs Docker", "sudo install": "installs a service"},
    "docs/fleet.md": {"mscred-fleet train s3": "needs a cluster; tests/fleet has one"},
    "docs/install.md": {"": "they install; tests/install goes the same ways"},
    "docs/model-file.md": {"python reference/": "needs PyTorch; test_pytorch.py does the same"},
    "docs/objects.md": {"": "test_objects.py runs them"},
    "docs/pytorch.md": {"": "needs PyTorch; tests/torch makes the same calls"},
    "docs/tutorial.md": {"git clone": "needs the network"},
    "docs/watch-mqtt.md": {"": "test_guides.py runs them"},
    "docs/watch-network.md": {"": "test_guides.py runs them"},
    "docs/watch-prometheus.md": {"": "test_guides.py runs them"},
}

# A page's servers take turns on one free port, and each is ready before the next line runs.
SHELL = r"""
serve() {
  if [ -n "$server" ]; then kill "$server"; wait "$server"; fi
  mscred serve "$@" --port 8080 >served.txt &
  server=$!
  until grep -qs 'Listening on' served.txt; do kill -0 "$server"; sleep 0.05; done
}
await() {
  for _ in $(seq 200); do grep -q "$1" "$PRINTED" && return; sleep 0.1; done
  false
}
"""
# What a page takes for granted, and what must have happened by its end.
BEFORE = {
    "docs/classify.md": "serve --models models --data data",
    "docs/fleet.md": f'mscred-fleet() {{ "{sys.executable}" -m mscred_fleet "$@"; }}',
    "docs/live.md": "tail() { cat pump.csv; }",  # `tail -F` never ends
}
AFTER = {
    "docs/live.md": "await '\"alarm\":true'",
    "docs/tutorial.md": "await 'opened: pump: incident'",
}


def read(page):
    return (ROOT / page).read_text()


def blocks(page, language):
    return [code for found, code in FENCED.findall(read(page)) if found == language]


def to_run(page, language):
    excused = tuple(NOT_RUN.get(page, ()))
    return "".join(code for code in blocks(page, language) if not code.startswith(excused))


def shell_script(page):
    commands = to_run(page, "sh").replace(" --port 8080", "")
    commands = re.sub(r"^mscred (serve [^&#\n]*)&?", r"\1", commands, flags=re.MULTILINE)
    script = "\n".join([SHELL, BEFORE.get(page, ""), commands, AFTER.get(page, "")])
    ports = dict(zip(["8080", "9000"], s3_servers.free_ports(2), strict=True))
    return re.sub(r"\b(8080|9000)\b", lambda port: str(ports[port[0]]), script)


def run_page(page, folder, program, variables=None, seconds=120):
    """Returns all that its blocks printed."""
    printed = folder / "printed.txt"
    (folder / ".curlrc").write_text("silent\nshow-error\nfail\n")
    environment = s3_servers.plain_environment() | (variables or {})
    environment |= {
        "CURL_HOME": str(folder),
        "MPLBACKEND": "agg",
        "MSCRED_PROGRAM": program,
        "PATH": os.pathsep.join([str(Path(program).parent), os.environ["PATH"]]),
        "PRINTED": str(printed),
        "PYTHONPATH": str(ROOT / "build/python"),
    }
    commands = {
        "sh": ["bash", "-e", "-o", "pipefail", "-c", shell_script(page)],
        "python": [sys.executable, "-c", to_run(page, "python")],
    }
    for command in (commands[language] for language in RUN if to_run(page, language)):
        with (
            printed.open("a") as log,
            subprocess.Popen(
                command, cwd=folder, env=environment, stdout=log, stderr=log, start_new_session=True
            ) as process,
        ):
            try:
                assert process.wait(seconds) == 0, printed.read_text()[-3000:]
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    return printed.read_text()


def write(frame, folder, *names, **options):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        frame.to_csv(folder / name, index=False, **options)


def write_pump(folder, train, test, causes):
    write(train, folder, "normal.csv", "history.csv", "train.csv")
    write(test, folder, "test.csv")
    write(test.drop(columns="anomaly"), folder, "today.csv", "june.csv", "pump.csv")
    write(train, folder, "history/pump1.csv")
    write(test.drop(columns="anomaly"), folder, "today/pump1.csv")
    write(causes, folder, "causes.csv", "incidents.csv")
    write(
        pd.DataFrame({"start": [train.time[500]], "end": train.time[520]}), folder, "failures.csv"
    )


def write_lookout_dataset(folder, train, test):
    """A folder for each component, whose training rows end with June 2021."""
    rows = pd.concat([train, test], ignore_index=True).rename(columns={"rpm": "Speed"})
    rows["time"] = pd.Timestamp("2021-07-01") + pd.to_timedelta(5 * (rows.index - len(train)), "m")
    for component, signals in {"motor": ["Speed", "m01"], "pump": ["m02", "m03"]}.items():
        part = rows[["time", *signals]]
        write(part, folder, f"dataset/{component}/rows.csv")
        write(part.tail(100), folder, f"input/{component}_20210701000500.csv")
    starts = rows.time[[500, len(train) + 500]]
    write(pd.DataFrame({0: starts, 1: starts + pd.Timedelta("1h")}), folder, "labels.csv", header=0)


def write_skab_stand_in(folder, train, test):
    data = folder / "build/tutorial/SKAB/data"
    write(train, data, "anomaly-free/anomaly-free.csv", sep=";")
    shaken = test.assign(m01=test.m01 + 20 * test.anomaly)
    write(shaken, data, "other/7.csv", "other/9.csv", sep=";")


def write_flows(folder):
    kinds = [ORDINARY | {"class": "normal"}] * 3 + [FLOOD | {"class": "flood"}]
    flows = pd.DataFrame(kinds * 50)
    flows["bytes_in"] += flows.index % 37
    write(flows, folder, "flows.csv", "test-flows.csv")
    write(flows.drop(columns="class"), folder, "new-flows.csv")
    (folder / "connections.csv").write_text(as_csv(office(0, 20)))


@pytest.fixture(scope="module")
def inputs(mscred, tmp_path_factory):
    """The files that the pages name, as small as they can be."""
    folder = tmp_path_factory.mktemp("manual")
    mscred("synth", "--out", folder, "--signals", 4, "--rows", 2000, "--noise", 0.05)
    train, test = (
        pd.read_csv(folder / name).eval("rpm = 1500 + 10 * m04").drop(columns="m04")
        for name in ("train.csv", "test.csv")
    )
    write_pump(
        folder, train, test, pd.read_csv(folder / "causes.csv").replace("m04", "rpm", regex=True)
    )
    write_lookout_dataset(folder, train, test)
    write_skab_stand_in(folder, train, test)
    write_flows(folder)
    for command in (
        "train normal.csv -o pump.mscred --epochs 1",
        "classify train flows.csv --label class --normal normal -o flows.mscred",
    ):
        mscred(*command.split(), cwd=folder)
    (folder / "models").mkdir()
    shutil.copy(folder / "pump.mscred", folder / "models")
    shutil.copy(GATEWAY, folder / "models/gateway.mscred")
    (folder / "examples").symlink_to(ROOT / "examples")
    return folder


@pytest.fixture
def folder(inputs, tmp_path):
    return shutil.copytree(inputs, tmp_path / "work", symlinks=True)


@contextlib.contextmanager
def bucket_of(folder):
    """Gives the variables that lead to a mock of S3."""
    with s3_servers.moto() as store:
        client = store.client()
        client.create_bucket(Bucket="plant")
        pd.read_csv(folder / "today.csv").to_csv(folder / "today.csv.gz", index=False)
        for key in ("pump/2025/normal.csv", "failures.csv", "pump/today.csv.gz"):
            client.put_object(Bucket="plant", Key=key, Body=(folder / Path(key).name).read_bytes())
        yield store.keys | {"AWS_ENDPOINT_URL_S3": store.url}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(to_run(page, each) for each in RUN)]
)
def test_a_pages_examples_run(page, folder, program):
    uses_s3 = "s3://" in to_run(page, "sh")
    with bucket_of(folder) if uses_s3 else contextlib.nullcontext() as variables:
        run_page(page, folder, program, variables)


def wording(text):
    """Without the spacing and the decimals, which differ between instruction sets."""
    return re.sub(r"\d+\.\d+|\d+%", "#", " ".join(text.split()))


def test_the_tutorial_prints_what_it_shows(public_data, folder, program):
    data = folder / "build/tutorial/SKAB/data"
    shutil.rmtree(data)
    data.symlink_to(public_data / "skab")
    printed = wording(run_page("docs/tutorial.md", folder, program))
    shown = "...".join(blocks("docs/tutorial.md", "text")).split("...")
    assert len(shown) > 4
    for passage in shown:
        assert wording(passage) in printed
    assert printed.count("opened: pump") == 2


@pytest.mark.parametrize("page", PAGES)
def test_no_block_escapes_and_no_excuse_is_stale(page):
    assert {language for language, _ in FENCED.findall(read(page))} <= {*RUN, *ONLY_SHOWN}
    assert "```" not in FENCED.sub("", read(page))
    runnable = [code for language in RUN for code in blocks(page, language)]
    for start in NOT_RUN.get(page, ()):
        assert any(code.startswith(start) for code in runnable), start


def prose(page):
    return FENCED.sub("", read(page))


def links(page):
    found = re.findall(r'\]\(([^)\s]+)\)|(?:src|href)="([^"]+)"', prose(page))
    return [link for link in map("".join, found) if "://" not in link]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = (ROOT / page).parent / path if path else ROOT / page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if not leads_somewhere(link)] == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - set(links("README.md")) == {"README.md"}


def test_the_readmes_figures_are_those_of_the_benchmarks():
    def numbers(text):
        return set(re.findall(r"\d+(?:[.,]\d+)*%?", text))

    figures = numbers(read("README.md").partition("## Figures")[2].partition("\n## ")[0])
    assert figures
    assert figures <= numbers(read("docs/benchmarks.md"))


def test_the_page_of_commands_lists_them_all(mscred):
    commands = re.findall(r"^  (\w+) ", mscred("--help").stdout, re.MULTILINE)
    assert commands == re.findall(r"^\| \[`(\w+)`\]", read("docs/commands.md"), re.MULTILINE)
