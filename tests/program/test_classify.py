"""`classify`, on made-up traffic in which each attack has one mark."""

import csv
import hashlib
import json
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics

NAMES = ["bytes", "rate", "load", "echo", "service", "class"]
NET_FLAGS = ["--label", "class", "--normal", "normal"]
QUICK = ["--label", "class", "--epochs", 2]


def traffic(seed, **counts):
    """A worm, which training never sees, breaks the bond between load and echo."""
    random, rows = np.random.default_rng(seed), []
    for kind, count in counts.items():
        for _ in range(count):
            load = random.normal()
            rows.append(
                [
                    int(random.lognormal(14 if kind == "theft" else 6, 1)),
                    round(random.normal(9 if kind == "flood" else 5, 1), 2),
                    round(load, 2),
                    round(load + random.normal(8 if kind == "worm" else 0, 0.1), 2),
                    str(random.choice(["http", "mail", "dns"])),
                    kind,
                ]
            )
    return [rows[i] for i in random.permutation(len(rows))]


def write(path, rows, names=NAMES, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([names, *rows] if names else rows)
    return path


@pytest.fixture(scope="module")
def net(mscred, tmp_path_factory):
    folder = tmp_path_factory.mktemp("net")
    rows = traffic(1, normal=1000, flood=200, theft=50, worm=50)
    files = SimpleNamespace(
        train=write(folder / "train.csv", traffic(0, normal=3000, flood=600, theft=30)),
        test=write(folder / "test.csv", rows),
        model=folder / "net.mscred",
        rows=rows,
        labels=np.array([row[-1] for row in rows]),
    )
    mscred("classify", "train", files.train, *NET_FLAGS, "-o", files.model)
    return files


@pytest.fixture
def train(mscred, tmp_path):
    def run(table, *flags, **options):
        done = mscred("classify", "train", table, "-o", run.model, *flags, **options)
        return done.stderr

    run.model = tmp_path / "model.mscred"
    return run


@pytest.fixture
def predict(mscred, tmp_path):
    def run(model, table, *flags):
        out = tmp_path / "out.csv"
        run.notes = mscred("classify", "predict", model, table, "--out", out, *flags).stderr
        names, *rows = csv.reader(out.read_text(encoding="utf-8").splitlines())
        return dict(zip(names, np.array(rows).T, strict=True))

    return run


@pytest.fixture
def evaluate(mscred):
    return lambda *flags: json.loads(mscred("classify", "evaluate", *flags, "--json").stdout)


def test_known_attacks_are_named_and_a_new_one_is_flagged_with_its_cause(net, predict):
    got = predict(net.model, net.test, "--causes")
    for label in ("normal", "flood", "theft"):
        assert np.mean(got["class"][net.labels == label] == label) > 0.9
    assert np.mean(got["verdict"][net.labels == "normal"] != "pass") < 0.1
    assert np.mean(got["verdict"][net.labels == "worm"] != "pass") > 0.95
    assert np.mean(np.isin(got["cause_1"][net.labels == "worm"], ["load", "echo"])) > 0.9


@pytest.mark.parametrize("least", [0, 0.95])
def test_each_verdict_follows_from_its_line(net, predict, least):
    got = predict(net.model, net.test, "--block-confidence", least)
    assert list(got) == ["class", "confidence", "novelty", "verdict"]
    attack, novel = got["class"] != "normal", got["novelty"].astype(float) > 1
    block = attack & novel & (got["confidence"].astype(float) >= least)
    expected = np.select([block, novel, attack], ["block", "suspect", "known"], "pass")
    assert list(got["verdict"]) == list(expected)
    assert len(set(expected)) == 4


def test_the_suspect_share_is_that_of_fresh_normal_records(net, train, predict):
    train(net.train, *QUICK, "--normal", "normal", "--suspect-share", 0.2)
    novelty = predict(train.model, net.test)["novelty"].astype(float)
    assert np.mean(novelty[net.labels == "normal"] > 1) == pytest.approx(0.2, abs=0.07)


def test_the_figures_are_scikit_learns(net, predict, evaluate):
    result, guesses = evaluate(net.model, net.test), predict(net.model, net.test)["class"]
    names = [row["label"] for row in result["labels"]]
    assert names == ["flood", "normal", "theft", "worm"]
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(net.labels, guesses))
    *scores, counts = metrics.precision_recall_fscore_support(net.labels, guesses, zero_division=0)
    for key, values in zip(
        ["precision", "recall", "f1", "records"], [*scores, counts], strict=True
    ):
        assert [row[key] for row in result["labels"]] == pytest.approx(values)
    assert result["macro_f1"] == pytest.approx(scores[2].mean())
    matrix = metrics.confusion_matrix(net.labels, guesses)[:, :3]
    assert [row["predicted"] for row in result["labels"]] == matrix.tolist()


def test_a_seed_gives_the_same_bytes_on_any_number_of_threads(net, train):
    train(net.train, *NET_FLAGS, "--threads", 1)
    assert train.model.read_bytes() == net.model.read_bytes()
    train(net.train, *NET_FLAGS, "--seed", 1)
    assert train.model.read_bytes() != net.model.read_bytes()


def test_class_weights_find_a_rare_class_that_overlaps(train, evaluate, tmp_path):
    random = np.random.default_rng(0)
    rare = np.arange(6000) % 30 == 0
    rows = zip(random.normal(2 * rare).round(2), rare.astype(int), strict=True)
    table, recalls = write(tmp_path / "t.csv", rows, ["x", "y"]), []
    for weights in ("none", "sqrt", "balanced"):
        train(table, "--label", "y", "--loss", "cross-entropy", "--class-weights", weights)
        recalls.append(evaluate(train.model, table)["labels"][1]["recall"])
    assert recalls[0] + 0.2 < recalls[1] + 0.1 < recalls[2]


@pytest.mark.parametrize("attack", ["fgsm", "pgd"])
def test_adversarial_training_leans_on_what_an_attack_cannot_turn(
    train, evaluate, tmp_path, attack
):
    """Tsipras et al.'s table: one firm column, and many weak ones that together say more."""
    random = np.random.default_rng(0)
    y = random.choice([-1, 1], 2000)
    firm = np.where(random.random(2000) < 0.85, y, -y)
    rows = np.c_[firm, random.normal(0.3 * y[:, None], 1, (2000, 40)).round(2)].tolist()
    names = [*(f"x{i}" for i in range(41)), "y"]
    table = write(tmp_path / "t.csv", [[*r, c] for r, c in zip(rows, y, strict=True)], names)
    results = {}
    for kind in ("none", attack):
        flags = ["--hidden", 16, "--epochs", 40, "--adversarial", kind, "--epsilon", 0.5]
        train(table, "--label", "y", *flags)
        results[kind] = evaluate(train.model, table, "--epsilon", 0.5)
    assert results["none"]["accuracy"] > 0.95
    assert results["none"]["attacks"][attack]["accuracy"] < 0.3
    assert results[attack]["attacks"][attack]["accuracy"] > 0.45


def test_a_small_sorted_table_is_learnt_without_its_row_numbers(train, predict, tmp_path):
    x, y = datasets.load_iris(return_X_y=True)
    names = ["id", "a", "b", "c", "d", "kind"]
    rows = [[i + 1, *row, y[2 * i]] for i, row in enumerate(x[::2].tolist())]
    assert 'left out "id"' in train(write(tmp_path / "t.csv", rows, names), "--label", "kind")
    got = predict(train.model, write(tmp_path / "u.csv", x[1::2].tolist(), names[1:-1]))
    assert np.mean(got["class"].astype(int) == y[1::2]) > 0.9
    assert (set(got["novelty"]), set(got["verdict"])) == ({""}, {"pass"})


def test_a_table_of_words_alone_is_learnt(train, predict, tmp_path):
    rows = [[a, b, a == b] for a in ("#f00", "total", "none") for b in ("#f00", "total", "")] * 9
    table = write(tmp_path / "t.csv", rows, ["left", "right", "same"])
    train(table, "--label", "same")
    assert list(predict(train.model, table)["class"]) == [str(row[2]) for row in rows]


def test_columns_of_a_file_without_names_go_by_their_place(net, train, predict, tmp_path):
    table = write(tmp_path / "t.txt", net.rows, None)
    train(table, "--label", "column 6")
    assert np.mean(predict(train.model, table)["class"] == net.labels) > 0.95


def test_the_model_knows_which_columns_it_read_and_how(mscred, net, train, tmp_path):
    rows = [[f"2024-01-01 00:00:{i % 60:02}", f"u{i}", 80, *row] for i, row in enumerate(net.rows)]
    table = write(tmp_path / "t.csv", rows, ["seen", "key", "port", *NAMES])
    notes = train(table, *QUICK, "--ignore", "load", "--categorical", "port")
    assert re.findall(r'left out "(\w+)"', notes) == ["seen", "key"]
    info = json.loads(mscred("info", train.model, "--json").stdout)
    assert info["columns"] == ["seen", "key", "port", *NAMES[:-1]]
    assert [feature["name"] for feature in info["categorical"]] == ["port", "service"]
    logarithmic = {feature["name"]: feature["logarithmic"] for feature in info["numeric"]}
    assert logarithmic == {"bytes": True, "rate": False, "echo": False}
    assert re.search(r"bytes +a logarithm", mscred("info", train.model).stdout)


def test_a_column_that_gives_the_class_away_gets_a_note(net, train, tmp_path):
    rows = [[*row, f"{row[-1]}-{i % 2}"] for i, row in enumerate(net.rows)]
    notes = train(write(tmp_path / "t.csv", rows, [*NAMES, "attack"]), *QUICK)
    assert re.findall(r'"(\w+)" alone tells the class', notes) == ["attack"]


def test_classes_that_differ_only_in_case_get_a_note(net, train, tmp_path):
    table = write(tmp_path / "t.csv", changed(net.rows, 0, 5, "Flood"))
    assert '"Flood" and "flood" count as two classes' in train(table, *QUICK)


def test_the_form_of_a_file_changes_no_prediction(net, predict, tmp_path):
    expected = predict(net.model, net.test)
    rows = [["x", *(str(cell).replace(".", ",") for cell in row[-2::-1])] for row in net.rows]
    rows.insert(0, ["", "", "-", "-", "Hz", "-"])
    table = write(tmp_path / "t.csv", rows, ["other", *NAMES[-2::-1]], delimiter=";")
    table.write_text("\ufeffExported today\n\n" + table.read_text())
    np.testing.assert_equal(predict(net.model, table), expected)
    alone = predict(net.model, write(tmp_path / "one.csv", net.rows[:1]))
    np.testing.assert_equal(alone, {name: column[:1] for name, column in expected.items()})


def test_gaps_and_new_categories_are_judged_with_a_note(net, predict, tmp_path):
    rows = [["", "NaN", "", "?", "http"], [400, 9, 0, 0, "gopher"], [1e300, 5, 0, 0, ""]]
    got = predict(net.model, write(tmp_path / "t.csv", rows, NAMES[:-1]), "--causes")
    assert list(got["class"]) == ["normal", "flood", "theft"]
    assert np.isfinite(got["novelty"].astype(float)).all()
    assert '"gopher"' in predict.notes
    assert "missing values" in predict.notes


def changed(rows, row, column, value):
    rows = [list(each) for each in rows]
    rows[row][column] = value
    return rows


@pytest.mark.parametrize(
    ("change", "flags", "says"),
    [
        (list, "--label clas", 'no column "clas", which --label names. The closest is "class"'),
        (list, "--label class --normal ok", 'no class "ok" for --normal. It has "flood"'),
        (list, "--label class --ignore sevrice", 'The closest is "service"'),
        (list, "--label class --ignore bytes,rate,load,echo,service", "no column to learn from"),
        (list, "--label bytes", "Is it the label"),
        (list, "--label class --hidden 0", "--hidden must be from 1 to 4096"),
        (list, "--label class --learning-rate nan", "--learning-rate must be"),
        (lambda rows: [r for r in rows if r[5] == "normal"], "", 'only one class, "normal"'),
        (lambda rows: changed(rows, 7, 1, "fast"), "", 'line 9: column "rate" holds numbers'),
        (lambda rows: changed(rows, 0, 0, "big"), "", 'line 2: column "bytes" holds numbers'),
        (lambda rows: changed(rows, 7, 5, ""), "", '"class" is empty on line 9'),
        (lambda rows: rows[:15], "--label class --normal normal", "--normal needs 20"),
        (lambda rows: [], "", "no rows"),
    ],
)
def test_training_names_what_is_wrong(net, train, tmp_path, change, flags, says):
    table = write(tmp_path / "t.csv", change(net.rows))
    assert says in train(table, *(flags or "--label class").split(), status=2)
    assert not train.model.exists()


def test_judging_names_what_is_wrong_and_writes_nothing(mscred, net, quick, tmp_path):
    def refusal(command, model, rows, names=NAMES):
        table = write(tmp_path / "t.csv", rows, names)
        done = mscred("classify", command, model, table, "--out", tmp_path / "out", status=2)
        assert not (tmp_path / "out").exists()
        return done.stderr

    renamed = ["bytes", "rates", *NAMES[2:]]
    assert 'no column "rate", which the model needs. The closest is "rates"' in refusal(
        "predict", net.model, net.rows, renamed
    )
    assert 'line 2: column "load" holds numbers, but has "high"' in refusal(
        "predict", net.model, changed(net.rows[:1], 0, 2, "high")
    )
    assert 'no column "class"' in refusal("evaluate", net.model, net.rows, [*NAMES[:-1], "y"])
    assert "but the classes are" in refusal("evaluate", net.model, changed(net.rows[:1], 0, 5, 1))
    assert "Use it with mscred detect" in refusal("predict", quick.model, net.rows)
    assert "Use it with mscred classify" in mscred("detect", net.model, net.test, status=2).stderr
    table = write(tmp_path / "t.csv", net.rows)
    mscred("classify", "predict", net.model, table, "--out", table, status=2)
    assert table.read_bytes() == net.test.read_bytes()


def resealed(model, old, new):
    """With a change of the same length, and a checksum that fits it."""
    assert old in model
    blank = re.sub(rb'(?<="checksum":")\w{64}', b"0" * 64, model.replace(old, new, 1))
    return blank.replace(b"0" * 64, hashlib.sha256(blank).hexdigest().encode(), 1)


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda model: model[:-1], "damaged"),
        (lambda model: model[:-1] + bytes([model[-1] ^ 1]), "damaged"),
        (lambda model: resealed(model, b'_version":"2"', b'_version":"3"'), "Upgrade mscred"),
        (lambda model: resealed(model, b"[128,64]", b"[128,65]"), "wrong type or shape"),
        (lambda model: resealed(model, b"[128,64]", b"[128,-4]"), "damaged"),
        (lambda model: resealed(model, rb"\"dns\"", rb"\"zzz\""), "damaged"),
        (lambda model: resealed(model, rb"\"sqrt\"", rb"\"sqrl\""), "damaged"),
    ],
)
def test_a_damaged_model_is_refused(mscred, net, tmp_path, damage, says):
    model = tmp_path / "model.mscred"
    model.write_bytes(damage(net.model.read_bytes()))
    assert says in mscred("classify", "predict", model, net.test, status=2).stderr


def test_odd_names_stay_text_in_the_file_the_terminal_and_the_page(
    mscred, net, train, predict, tmp_path, browser
):
    odd = {"normal": "-1", "flood": "<img src=x>{0}", "theft": "=1+1", "worm": 'a,"é"\x1b[0m'}
    table = write(tmp_path / "<b>.csv", [[*row[:-1], odd[row[-1]]] for row in net.rows])
    train(table, "--label", "class", "--normal=-1")
    assert set(predict(train.model, table)["class"]) == {*odd.values(), "'=1+1"} - {"=1+1"}
    report = tmp_path / "report.html"
    text = mscred("classify", "evaluate", train.model, table, "--report", report, "--epsilon", 0.1)
    assert "\x1b" not in text.stdout
    page = browser.new_page()
    problems = []
    page.on("console", lambda message: problems.append(message.text))
    page.goto(report.as_uri())
    assert page.locator("h1").inner_text().endswith("<b>.csv")
    assert page.locator("img").count() == 0
    shown = [" ".join(row.split()) for row in page.locator("tr").all_inner_texts()]
    assert problems == []
    assert len(shown) == 18
    assert set(shown) <= {" ".join(line.split()) for line in text.stdout.splitlines()}


def overlapping_classes(seed, count=6000):
    """One in ten is an attack. Half of those have an exact size, and the others a higher rate."""
    draw = np.random.default_rng(seed)
    is_attack, is_exact = draw.random(count) < 0.1, draw.random(count) < 0.5
    size = np.where(is_attack & is_exact, 700, draw.integers(0, 1500, count))
    rate = draw.normal(1.5 * (is_attack & ~is_exact))
    return pd.DataFrame(
        {"size": size, "rate": rate, "class": np.where(is_attack, "attack", "normal")}
    )


def test_an_exact_size_is_learnt_and_the_confidence_is_a_probability(mscred, tmp_path):
    test = overlapping_classes(1)
    overlapping_classes(0).to_csv(tmp_path / "train.csv", index=False)
    test.to_csv(tmp_path / "test.csv", index=False)
    mscred(
        "classify",
        "train",
        "train.csv",
        "--label=class",
        "--class-weights=balanced",
        "-o",
        "model",
        cwd=tmp_path,
    )
    mscred("classify", "predict", "model", "test.csv", "--out", "out.csv", cwd=tmp_path)
    found = pd.read_csv(tmp_path / "out.csv")
    assert (found["class"][test["size"] == 700] == "attack").all()
    assert (
        found["class"][(abs(test["size"] - 700).between(60, 120)) & (test["rate"] < 0)] == "normal"
    ).all()
    errors = (found["class"] == test["class"]) - found["confidence"]
    assert errors.groupby(found["class"]).mean().abs().max() < 0.05


def test_labels_that_were_not_named_are_never_learnt_as_normal(mscred, tmp_path):
    records = overlapping_classes(0, 500)
    done = mscred(
        "classify",
        "train",
        "-",
        "-o",
        tmp_path / "model",
        input=records.to_csv(index=False),
        status=2,
    )
    assert '"class", which looks like a label' in done.stderr
    normal = records[records["class"] == "normal"].to_csv(index=False)
    for flags in [], NET_FLAGS:
        mscred("classify", "train", "-", "-o", tmp_path / "model", *flags, input=normal)
        new = "size,rate\n750,0\n90000,40\n"
        done = mscred("classify", "predict", tmp_path / "model", "-", "--json", input=new)
        assert json.loads(done.stdout)["verdicts"] == {
            "pass": 1,
            "suspect": 1,
            "known": 0,
            "block": 0,
        }
