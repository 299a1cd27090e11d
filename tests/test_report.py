"""The rules of a verdict, and the records that carry it to the gallery."""

import csv
import json
import math

import numpy as np
import pytest

from acontrario import lab
from acontrario.lab.reproduce import records
from acontrario.lab.reproduce.gallery import write_gallery


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Run a function of a `Report` as the runner would a notebook, into `tmp_path`."""

    def run(experiment, name="smooth_contours/one"):
        staging = tmp_path / "staging"
        staging.mkdir(exist_ok=True)
        monkeypatch.setenv(records.STAGING_VARIABLE, str(staging))
        experiment(lab.Report())
        details = {"title": "Title", "parameters": {"trials": 3}, "full": True}
        records.publish(staging, tmp_path / name, details)
        write_gallery(tmp_path)
        return lab.Findings(tmp_path)

    return run


def claiming(ours, **details):
    return lambda report: report.claim("It is", place="1", paper="2", ours=ours, low=1, **details)


@pytest.mark.parametrize(
    ("ours", "verdict", "data"),
    [
        (1, "reproduced", ""),
        (0.99, "differs", ""),
        ([1, 2, 3, 4, 5], "reproduced", "5 seeds"),
        ([0] * 5, "differs", "5 seeds"),
        ([9, 9, 9, 9, 0], "inconclusive", "5 seeds"),
        ([1, 2, 3, 4], "inconclusive", "4 seeds"),
        (lab.Estimate(5, 4, 6), "inconclusive", "1 seed"),
        (math.nan, "no verdict", ""),
        ([0, 0, 0, 0, math.nan], "no verdict", "5 seeds"),
        ({}, "no verdict", ""),
        ({"folder/mine.png": 2}, "reproduced", "mine.png"),
        ({"camera": 2, "coins": 0}, "inconclusive", "camera, coins"),
        ({"camera": [2] * 5, "coins": [2] * 3}, "inconclusive", "camera, coins; 3 seeds"),
    ],
)
def test_a_verdict_needs_every_seed_and_picture(publish, ours, verdict, data):
    (claim,) = publish(claiming(ours, defaults=7, why="Because")).select()
    assert (claim.verdict, claim.data, claim.default_value) == (verdict, data, "7")
    assert bool(claim.why) == (verdict in ("differs", "inconclusive"))


def test_a_tolerance_must_be_able_to_fail():
    with pytest.raises(ValueError, match="can fail"):
        lab.Report().promise("Anything", 1)


def test_promises_are_counted_apart_and_names_stay_text(publish, tmp_path):
    def experiment(report):
        claiming({"=<b>|.png": 0})(report)
        report.promise("Ours", 1, low=1)
        report.measurement("Nobody's", 1)
        report.figure(lab.plots()[0], "empty", "A caption.")

    publish(experiment)
    page = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert "2016: 1 differing." in page and "\n1 kept." in page
    assert "=&lt;b>\\|.png" in page and "with trials = 3." in page
    rows = list(csv.DictReader((tmp_path / "claims.csv").read_text(encoding="utf-8").splitlines()))
    assert [row["verdict"] for row in rows] == ["differs", "kept", ""]
    assert rows[0]["data"] == "'=<b>|.png" and rows[1]["paper"] == "this project"


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"figures": 3}', "finding"])
def test_a_damaged_record_is_named_left_out_and_replaced(publish, tmp_path, capsys, damage):
    publish(claiming(1))
    path = tmp_path / "smooth_contours" / "one" / records.RECORD
    if damage == "finding":
        damage = json.dumps(json.loads(path.read_text("utf-8")) | {"findings": [{"value": 3}]})
    path.write_text(damage)
    assert list(publish(claiming(1), "smooth_contours/two").records) == ["smooth_contours/two"]
    assert str(path) in capsys.readouterr().err
    assert len(publish(claiming(1)).records) == 2


def test_equal_trials_give_no_upper_limit():
    for values in ([0] * 50, [1.0] * 50):
        estimate = lab.mean_estimate(values)
        assert math.isnan(estimate.high) and estimate.low <= estimate.value == values[0]


def test_an_overlap_by_chance_scores_nothing():
    these, those = np.random.default_rng(0).random((2, 300, 300)) < 0.06
    assert lab.overlap(these, those) > 0.5
    assert abs(lab.overlap(these, those, above_chance=True)) < 0.05
