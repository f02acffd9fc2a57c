"""`mscred watch`: rows in, JSON lines out."""

import contextlib
import csv
import json
import select
import signal
import subprocess

import pytest
from feeds import CLOSED, OPEN, Feed, assert_same_results


def results(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@contextlib.contextmanager
def watching(program, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([program, "watch", *arguments], bufsize=0, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def answers(process, feed):
    """Sends the header, and then each row only once the last has been answered."""
    header, *lines = feed.csv.encode().splitlines(keepends=True)
    process.stdin.write(header)
    found = []
    for line in lines:
        process.stdin.write(line)
        assert select.select([process.stdout], [], [], 20)[0], f"no answer to {line}"
        found.append(json.loads(process.stdout.readline()))
    return found


def test_each_row_is_answered_before_the_next_with_the_score_of_detect(
    program, mscred, small, feed
):
    with watching(program, small.model) as process:
        found = answers(process, feed[:CLOSED])
        process.stdin.close()
        assert process.wait(20) == 0
        assert process.stdout.read() == b""
    assert_same_results(found, feed[:CLOSED].detect(mscred, small.model).results)
    assert set(found[OPEN]) == {"time", "score", "alarm", "status", "causes"}


def test_awkward_feeds_get_the_results_of_detect(mscred, awkward):
    found = results(mscred("watch", awkward.model, input=awkward.feed.csv))
    assert_same_results(found, awkward.detected.results)


def test_a_european_export_reads_like_a_plain_one(mscred, quick, feed):
    plain = feed[:100].csv
    export = "\ufeff" + plain.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    found = results(mscred("watch", quick.model, input=export.rstrip()))
    assert_same_results(found, feed[:100].detect(mscred, quick.model).results)


def test_the_state_carries_an_alarm_over_the_end_of_the_input(mscred, small, feed, tmp_path):
    watch = ("watch", small.model, "--state", tmp_path / "state")
    found = results(mscred(*watch, input=feed[:OPEN].csv))
    found += results(mscred(*watch, input=feed[OPEN:CLOSED].csv))
    assert_same_results(found, feed[:CLOSED].detect(mscred, small.model).results)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda s: s.name)
def test_rows_repeated_after_a_kill_are_skipped_and_none_is_lost(
    program, mscred, quick, feed, tmp_path, ending
):
    state = ("--state", tmp_path / "state")
    with watching(program, quick.model, *state) as process:
        before = answers(process, feed[:OPEN])
        process.send_signal(ending)
        process.wait(20)
    again = mscred("watch", quick.model, *state, input=feed[:CLOSED].csv)
    after = results(again)
    # A kill may come between an answer and the saving of its state.
    if ending == signal.SIGKILL and after[0] == before[-1]:
        del after[0]
    assert_same_results(before + after, feed[:CLOSED].detect(mscred, quick.model).results)
    assert "skipped" in again.stderr.lower()
    assert len(again.stderr.splitlines()) < 10


def test_the_state_of_another_model_is_dropped_with_a_note(mscred, quick, small, feed, tmp_path):
    state = tmp_path / "state"
    mscred("watch", quick.model, "--state", state, input=feed[:100].csv)
    done = mscred("watch", small.model, "--state", state, input=feed[100:200].csv)
    assert "another model" in done.stderr
    assert_same_results(results(done), feed[100:200].detect(mscred, small.model).results)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-40] + bytes([data[-40] ^ 1]) + data[-39:],
        lambda _: b"time,m01\n1,2\n",
    ],
    ids=["cut short", "one bit", "another file"],
)
def test_a_damaged_state_is_refused_and_left_as_it_is(mscred, quick, feed, tmp_path, damage):
    state = tmp_path / "pump.state"
    mscred("watch", quick.model, "--state", state, input=feed[:100].csv)
    damaged = damage(state.read_bytes())
    state.write_bytes(damaged)
    done = mscred("watch", quick.model, "--state", state, input=feed[100:110].csv, status=2)
    assert "pump.state" in done.stderr
    assert done.stdout == ""
    assert state.read_bytes() == damaged


def test_a_misspelt_column_is_named_without_waiting_for_more_rows(program, quick, feed):
    with watching(program, quick.model) as process:
        answers(process, feed[:1].renamed({"m03": "m3"}))
        said = process.stderr.read(10_000).decode()
    assert 'no column "m03"' in said
    assert 'closest is "m3"' in said


def test_a_feed_with_none_of_the_signals_is_refused(mscred, quick, feed):
    other = feed[:200].renamed({f"m0{i}": f"x{i}" for i in range(1, 6)})
    for part in other[:3], other:
        done = mscred("watch", quick.model, input=part.csv, status=2)
        assert '"m01"' in done.stderr
        assert done.stdout == ""


@pytest.mark.parametrize(
    "line",
    [
        "2021-01-02 10:19:30,1,2",
        "2021-01-02 10:1",
        "yesterday,1,1,1,1,1",
        "2021-01-02 10:19:30,1,1,1.2.3,1,1",
    ],
    ids=["short", "cut", "time", "number"],
)
@pytest.mark.parametrize("number", [2, 62])
def test_a_bad_line_is_reported_by_number_and_skipped(mscred, quick, feed, line, number):
    lines = feed[:100].csv.splitlines()
    lines.insert(number - 1, line)
    done = mscred("watch", quick.model, input="\n".join(lines) + "\n", status=2)
    assert f"line {number}" in done.stderr
    assert_same_results(results(done), feed[:100].detect(mscred, quick.model).results)


def test_a_rotated_log_may_have_its_columns_in_another_order(mscred, quick, feed):
    turned = Feed([{"time": r["time"]} | dict(reversed(r.items())) for r in feed[60:100].rows])
    text = feed[:60].csv + ",,,,,\n\ufeff" + turned.csv + "\ufeff" + feed[100:120].csv
    found = results(mscred("watch", quick.model, input=text))
    assert_same_results(found, feed[:120].detect(mscred, quick.model).results)


def test_a_rotated_log_that_lacks_a_signal_names_it(mscred, quick, feed):
    parts = feed[:60], feed[60:70].renamed({"m03": "other"}), feed[70:80].renamed({"m04": "other"})
    done = mscred("watch", quick.model, input="".join(part.csv for part in parts))
    assert done.stderr.count('no column "m03"') == done.stderr.count('no column "m04"') == 1
    assert len(results(done)) == 80


@pytest.mark.parametrize("lost", [1, 4, 9, 45])
def test_a_half_written_last_line_gives_way_to_the_whole_one(mscred, quick, feed, tmp_path, lost):
    watch = ("watch", quick.model, "--state", tmp_path / "state")
    found = results(mscred(*watch, input=feed[:100].csv[:-lost]))
    assert len(found) == 99
    found += results(mscred(*watch, input=feed[:120].csv))
    assert_same_results(found, feed[:120].detect(mscred, quick.model).results)


def test_a_last_line_with_no_end_counts_if_it_does_not_come_again(mscred, quick, feed, tmp_path):
    watch = ("watch", quick.model, "--state", tmp_path / "state")
    texts = [piece.csv.rstrip() for piece in feed[:104].pieces(1, 1, 50)] + [feed[104:110].csv]
    found = [result for text in texts for result in results(mscred(*watch, input=text))]
    assert_same_results(found, feed[:110].detect(mscred, quick.model).results)


def test_a_line_that_is_completed_later_is_read_whole(program, mscred, quick, feed):
    text = feed[:100].csv.encode()
    with watching(program, quick.model) as process:
        process.stdin.write(text[:-4])
        found = [json.loads(process.stdout.readline()) for _ in range(99)]
        process.stdin.write(text[-4:])
        found.append(json.loads(process.stdout.readline()))
    assert_same_results(found, feed[:100].detect(mscred, quick.model).results)


@pytest.mark.parametrize("with_state", [False, True])
def test_rows_are_put_in_order_within_a_short_window(mscred, quick, feed, tmp_path, with_state):
    order = list(range(100))
    order[20:22], order[49:53] = [21, 20], [50, 51, 52, 49]
    mixed = Feed([feed.rows[row] for row in order])
    flags = ["--state", tmp_path / "state"] if with_state else []
    runs = [mixed[:51], mixed[51:]] if with_state else [mixed]
    found = [
        row for run in runs for row in results(mscred("watch", quick.model, *flags, input=run.csv))
    ]
    assert_same_results(found, feed[:100].detect(mscred, quick.model).results)
    assert "late" in mscred("watch", quick.model, "--reorder", 0, input=mixed.csv).stderr


def test_a_sensor_that_lags_is_waited_for(mscred, quick, feed):
    lines = []
    for index, row in enumerate(feed.rows[:150]):
        lines.append({name: value for name, value in row.items() if name != "m03"})
        if index >= 2:
            lines.append({name: feed.rows[index - 2][name] for name in ("time", "m03")})
    done = mscred("watch", quick.model, input="".join(json.dumps(line) + "\n" for line in lines))
    expected = feed[:150].changed(lambda i, _: {"m03": None} if i < 4 else {})
    assert_same_results(results(done)[:148], expected.detect(mscred, quick.model).results[:148])


def test_a_future_time_among_the_first_rows_costs_only_itself(mscred, quick, feed):
    wrong = feed[:1].changed(lambda *_: {"time": "2201-01-01 00:00:00"})
    done = mscred("watch", quick.model, input=(feed[:2] + wrong + feed[2:60]).csv, status=2)
    assert_same_results(results(done), feed[:60].detect(mscred, quick.model).results)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("toa5_excel_windmast.csv", ["--time-format", "%d/%m/%Y"]),
        ("labview.lvm", []),
        ("nivus_flow.txt", ["--encoding", "windows-1252"]),
    ],
)
def test_real_exports_with_titles_are_read_line_by_line(mscred, public_data, tmp_path, name, flags):
    export, model = public_data.parent / "exports" / name, tmp_path / "model.mscred"
    mscred("train", export, "-o", model, "--detector", "pca", *flags)
    mscred("detect", model, export, "--scores", tmp_path / "scores.csv", *flags)
    expected = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    with export.open() as lines:
        found = results(mscred("watch", model, *flags, stdin=lines))
    assert [row["score"] for row in found[-50:]] == [
        pytest.approx(float(row["score"]), rel=1e-3) if row["score"] else None
        for row in expected[-50:]
    ]
