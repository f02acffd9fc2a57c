"""Models pass between the program and PyTorch."""

import csv
import hashlib

import pytest
import torch
from mscred_reference import BROKEN
from mscred_torch import MSCRED, ModelFile, signature_matrices
from safetensors.torch import load_file


def column(path, name):
    with open(path) as file:
        return [row[name] for row in csv.DictReader(file)]


def test_saving_what_was_loaded_gives_the_same_bytes(device, trained, tmp_path):
    MSCRED.load(trained / "standard").to(device).save(tmp_path / "copy", like=trained / "standard")
    assert (tmp_path / "copy").read_bytes() == (trained / "standard").read_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


def test_the_program_scores_with_the_saved_weights(device, mscred, trained, tmp_path):
    file, model = ModelFile(trained / "paper"), MSCRED.load(trained / "paper").to(device)
    rows = [list(map(float, column(trained / "test.csv", name))) for name in file.signals]
    series = file.scale(torch.tensor(rows, dtype=torch.float64).T).to(device)
    ends = torch.arange(59, len(series), 10)
    frames = signature_matrices(series, ends, file.settings["windows"])

    def broken_pairs():
        return ((frames[4:] - model(frames))[:, 0] ** 2 > BROKEN).sum((1, 2)).cpu()

    before = broken_pairs()
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(10):
        optimizer.zero_grad()
        (model(frames) - frames[4:]).square().mean().backward()
        optimizer.step()
    model.save(tmp_path / "tuned", like=trained / "paper")
    flags = ["--scores", "scores.csv", "--device", "cpu"]
    mscred("detect", "tuned", trained / "test.csv", *flags, cwd=tmp_path)
    scores = column(tmp_path / "scores.csv", "score")
    theirs = torch.tensor([int(scores[end]) for end in ends[4:]])
    assert (theirs - before).abs().sum() > 100
    # A residual within rounding of the limit may be counted by one side only.
    assert (theirs - broken_pairs()).abs().sum() <= 1
    stored = load_file(tmp_path / "tuned")["mscred.lstm.1.hidden.weight"]
    assert torch.equal(stored, model.lstm[1].hidden.weight.cpu())


def test_scaling_clips_and_counts_any_move_of_a_constant_as_one(mscred, tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n" + "".join(f"{10 + i % 5},3\n" for i in range(400)))
    flags = ["--width", 1, "--epochs", 1, "--device", "cpu", "--quiet"]
    mscred("train", "rows.csv", "-o", "model", *flags, cwd=tmp_path)
    rows = torch.tensor([[11, 3], [1e6, 3.001], [-1e6, -50], [torch.nan, torch.nan]])
    expected = torch.tensor([[0.25, 0], [8, 1], [-8, -1], [torch.nan, torch.nan]])
    torch.testing.assert_close(ModelFile(tmp_path / "model").scale(rows), expected, equal_nan=True)


def edited(old, new):
    """Changes the metadata, and gives the file a right checksum."""

    def edit(content):
        digits = content.partition(b'"checksum":"')[2][:64]
        blank = content.replace(old, new).replace(digits, b"0" * 64)
        return blank.replace(b"0" * 64, hashlib.sha256(blank).hexdigest().encode(), 1)

    return edit


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-1], "checksum does not match"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "checksum does not match"),
        (lambda content: b"", "not an mscred model"),
        (lambda content: b"time,flow\n1,2\n", "not an mscred model"),
        (edited(b'"format_version":"2"', b'"format_version":"9"'), "format version 9"),
        (edited(b"mscred-model", b"mscred-other"), "its format is mscred-other"),
        (edited(b'"mscred.', b'"forest.'), "shape,sensor, with no MSCRED"),
    ],
)
def test_a_bad_file_is_refused(trained, tmp_path, damage, message):
    (tmp_path / "bad").write_bytes(damage((trained / "standard").read_bytes()))
    with pytest.raises(ValueError, match=message):
        MSCRED.load(tmp_path / "bad")


def test_weights_that_do_not_fit_leave_the_target_alone(trained, tmp_path):
    diverged, extended = MSCRED(width=2, steps=3), MSCRED(width=2, steps=3)
    diverged.decoder[0].bias.data[1] = torch.nan
    extended.head = torch.nn.Linear(1, 1)
    (tmp_path / "target").write_text("kept")
    for model, message in [
        (MSCRED(width=3, steps=3), "width is 3 here, but 2"),
        (MSCRED(width=2), "steps is 5 here, but 3"),
        (diverged, "decoder.0.bias holds NaN"),
        (extended, "head.bias is in only one"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.save(tmp_path / "target", like=trained / "standard")
    assert (tmp_path / "target").read_text() == "kept"


def test_scaling_is_refused_for_a_model_with_an_angle(mscred, tmp_path):
    lines = "".join(f"{10 + i % 5},{7 * i % 360}\n" for i in range(400))
    (tmp_path / "rows.csv").write_text("a,heading\n" + lines)
    flags = ["--angles", "heading", "--width", 1, "--epochs", 1, "--device", "cpu", "--quiet"]
    mscred("train", "rows.csv", "-o", "model", *flags, cwd=tmp_path)
    with pytest.raises(ValueError, match="an angle or a trend in 'heading'"):
        ModelFile(tmp_path / "model").scale(torch.zeros(1, 2))
