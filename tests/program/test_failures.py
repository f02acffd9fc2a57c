"""Each failure names its cause, and leaves every output as it was."""

import os
import resource
import signal
import subprocess
import time

import pytest


@pytest.fixture
def fails(mscred, tmp_path):
    """Runs in a folder where an earlier run's output is called `old`."""
    (tmp_path / "old").write_text("earlier work")

    def contents():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    def run(*arguments, says, status=2, **options):
        before = contents()
        done = mscred(*arguments, status=status, cwd=tmp_path, **options)
        assert done.stdout == ""
        assert says in done.stderr.partition("error: ")[2]
        assert contents() == before
        return done

    return run


def small_disk(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_missing_file(fails, small):
    fails("train", "gone.csv", "-o", "old", says="gone.csv")
    fails("detect", small.model, "gone.csv", "--scores", "old", says="gone.csv")
    fails("detect", "gone.mscred", small.test, "--scores", "old", says="gone.mscred: No such file")
    fails("info", ".", says="Is a directory")


def test_an_empty_file(fails, small, tmp_path):
    (tmp_path / "empty").touch()
    fails("train", "empty", "-o", "old", says="is empty")
    fails("detect", small.model, "empty", "--scores", "old", says="is empty")
    fails("info", "empty", says="is empty")


def test_too_few_rows(fails, small, tmp_path):
    (tmp_path / "short.csv").write_text("".join(small.train.read_text().splitlines(True)[:51]))
    fails("train", "short.csv", "-o", "old", says="has 50 rows, and training needs at least 100")


def test_a_missing_signal(fails, small, tmp_path):
    (tmp_path / "pump.csv").write_text(small.test.read_text().replace("m03", "m03 rate"))
    message = 'pump.csv has no column "m03", which the model needs. The closest is "m03 rate".'
    fails("detect", small.model, "pump.csv", "--scores", "old", says=message)


def test_a_cut_or_altered_model(fails, small, tmp_path):
    model = small.model.read_bytes()
    (tmp_path / "cut").write_bytes(model[:-1000])
    (tmp_path / "altered").write_bytes(model.replace(b"m01", b"m09"))
    for name in "cut", "altered":
        fails("detect", name, small.test, "--scores", "old", says="cut short or altered")
    fails("detect", small.test, small.model, says="is not an mscred model")


def test_a_full_disk(fails, small):
    train = ["train", small.train, "--epochs", 1, "-o"]
    detect = ["detect", small.model, small.test]
    full = {"says": "cannot write /dev/full: No space left on device", "status": 1}
    fails(*train, "/dev/full", **full)
    fails(*detect, "--scores", "old", "--report", "new", "--events", "/dev/full", **full)
    limited = {"says": "File too large", "status": 1, "preexec_fn": small_disk(20_000)}
    fails(*train, "old", **limited)
    fails(*detect, "--events", "old", "--scores", "new", **limited)
    fails(*detect, "--events", "new", "--report", "old", **limited)
    fails("synth", "--out", ".", **limited)


def test_a_full_disk_behind_standard_output(program, small):
    with open("/dev/full", "w") as full:
        done = subprocess.run([program, "info", small.model], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"No space left on device" in done.stderr


def test_a_loss_that_turns_nan(fails, small):
    fails("train", small.train, "-o", "old", "--learning-rate", "1e30", says="NaN", status=1)


def test_a_bad_output_is_refused_before_the_work(fails, small, tmp_path):
    done = fails("train", small.train, "-o", "nowhere/model", says="its folder does not exist")
    assert "epoch" not in done.stderr
    fails("train", small.train, "-o", ".", says="Is a directory")
    fails("train", "old", "-o", tmp_path / "old", says="would be overwritten")
    fails("detect", "old", small.test, "--report", "./old", says="would be overwritten")
    fails("detect", small.model, small.test, "--scores", "a", "--events", "a", says="named twice")


@pytest.mark.parametrize(
    "flags",
    [
        "--epochs 0",
        "--epochs -1",
        "--batch 1.5",
        "--width 100000",
        "--windows 1,2",
        "--windows 30,10,2",
        "--holdout nan",
        "--learning-rate 0",
        "--preset fast",
        "--detector forest",
        "--detector pca,",
        "--preset paper --detector pca",
        "--false-alarms weekly",
        "--min-length 0",
        "--colour",
    ],
)
def test_a_bad_flag_is_named(fails, small, flags):
    fails("train", small.train, "-o", "old", *flags.split(), says=flags.split()[0])


def test_bad_usage(fails, small):
    fails(says="name a command")
    fails("detect", small.model, small.test, "--contributions", says="--scores")
    fails("detect", small.model, small.test, "--device", "cuda", says="--device cuda")
    fails("train", small.train, "-o", "old", "--resume", says="old.checkpoint: No such file")


def test_ctrl_c_leaves_a_checkpoint_that_resumes_to_the_same_model(
    program, mscred, fails, small, tmp_path
):
    train = ["train", small.train, "-o", "model"]
    with subprocess.Popen([program, *train], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        assert any(line.startswith(b"mscred  epoch 1/") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert b"--resume" in process.stderr.read()
    assert process.returncode == 1
    assert {path.name for path in tmp_path.iterdir()} == {"old", "model.checkpoint"}

    fails(*train, "--resume", "--seed", 1, says="made with --seed 0, not --seed 1")
    fails(*train, "--resume", "--ignore", "m01", says="made from other data")
    assert "mscred  epoch 1/" not in mscred(*train, "--resume", cwd=tmp_path).stderr
    assert (tmp_path / "model").read_bytes() == small.model.read_bytes()
    assert not (tmp_path / "model.checkpoint").exists()


def test_ctrl_c_during_detect_leaves_nothing(program, demo, tmp_path):
    arguments = [program, "detect", demo.model, demo.test, "--scores", tmp_path / "scores.csv"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE) as process:
        process.stderr.readline()  # the note on the label column, once the file is read
        while process.poll() is None and not any(p.stat().st_size for p in tmp_path.iterdir()):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert b"interrupted" in process.stderr.read()
    assert process.returncode == 1
    assert not list(tmp_path.iterdir())


def test_an_output_keeps_its_link_and_permissions(mscred, small, tmp_path):
    (tmp_path / "private.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to("private.csv")
    mscred("detect", small.model, small.test, "--events", tmp_path / "link.csv")
    assert (tmp_path / "private.csv").read_text().startswith("start,")
    assert (tmp_path / "private.csv").stat().st_mode & 0o777 == 0o600
    (tmp_path / "private.csv").unlink()
    mscred("detect", small.model, small.test, "--events", tmp_path / "link.csv")
    assert (tmp_path / "private.csv").exists()


def test_standard_output_as_a_path_adds_to_a_log(program, small, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with open(tmp_path / "log", "a") as log:
        arguments = ["detect", small.model, small.test, "--events", "/dev/stdout"]
        subprocess.run([program, *arguments], stdout=log, check=True)
    text = (tmp_path / "log").read_text()
    assert text.startswith("earlier\nstart,end,")
    assert "Signals to blame" in text


def test_a_closed_pipe_leaves_nothing(program, small, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["detect", small.model, small.test, "--scores", tmp_path / "scores.csv"]
    assert subprocess.run([program, *arguments], stdout=writer).returncode == 1
    assert not list(tmp_path.iterdir())
