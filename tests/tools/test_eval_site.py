"""A site's own trial, and the calibration of its own embedder."""

import datetime
import json
import shutil

import pytest

pytestmark = pytest.mark.usefixtures("needs_models")


def linked(source, folder, people, photos):
    for person in sorted(source.iterdir())[people]:
        (folder / person.name).mkdir(parents=True)
        for photo in sorted(person.iterdir())[photos]:
            (folder / person.name / photo.name).symlink_to(photo)
    return folder


@pytest.fixture
def site(tmp_path, photo_set):
    """The arguments for five members with flat badge files, and two people with none."""
    (tmp_path / "badges").mkdir()
    for person in sorted(photo_set("webcam").iterdir())[2:]:
        shutil.copyfile(min(person.iterdir()), tmp_path / "badges" / f"{person.name}.jpg")
    frames = linked(photo_set("webcam"), tmp_path / "frames", slice(None), slice(4, 7))
    prints = linked(photo_set("webcam-prints"), tmp_path / "prints", slice(None), slice(-2, None))
    return ["door", frames, "--badges", tmp_path / "badges", "--prints", prints]


def test_a_trial_opens_with_its_verdict_the_date_and_liveness(lintel_eval, site):
    before = datetime.date.today()
    study = lintel_eval.study(*site)
    verdict, when, *_ = study["text"].splitlines()
    assert verdict.startswith("GOOD SO FAR")
    assert when in [f"Tried on {day}, with liveness on." for day in (before, datetime.date.today())]
    assert study["totals"] == [
        {
            **{"member_tries": 15, "members_admitted": 15, "misnamed": 0},
            **{"stranger_tries": 21, "strangers_admitted": 0},
            **{"prints": 16, "prints_passed": 0, "liveness": True},
        }
    ]
    assert "skin tone and beard as estimated from the pixels" in study["text"]


def test_without_liveness_prints_fail_the_trial(lintel_eval, site):
    text = lintel_eval.study(*site, "--no-liveness")["text"]
    assert text.startswith("NOT SAFE: with liveness off") and "with liveness off." in text


def test_a_swapped_badge_is_not_safe_and_a_blank_one_is_named(lintel_eval, site, photo_set):
    badges = sorted(site[3].iterdir())
    shutil.copy(min((photo_set("webcam") / "0002").iterdir()), badges[0])
    badges[1].write_bytes(b"P5 64 64 255\n" + bytes(64 * 64))
    text = lintel_eval.study(*site)["text"]
    assert text.startswith("NOT SAFE: the wrong people")
    assert "their badge photo was refused" in text and f"{badges[1].stem}    refused" in text


def test_calibration_makes_a_new_embedder_usable(lintel_eval, photo_set, tmp_path):
    models = shutil.copytree(lintel_eval.models, tmp_path / "models")
    manifest = models / "mine.json"
    uncalibrated = json.loads((models / "intel-0095.json").read_text())
    del uncalibrated["calibration"], uncalibrated["covered_cosine"]
    manifest.write_text(json.dumps(uncalibrated))
    fitted = linked(photo_set("orl"), tmp_path / "fitted", slice(30), slice(3))
    unseen = linked(photo_set("webcam"), tmp_path / "unseen", slice(None), slice(None, None, 14))
    door = "door", unseen, "--models", models, "--embedder", "mine", "--sizes", 1
    assert "lintel-eval calibrate" in lintel_eval.refusal(*door)

    few = linked(photo_set("orl"), tmp_path / "few", slice(3), slice(2))
    assert "TOO_FEW_PHOTOS" in lintel_eval.refusal("calibrate", manifest, few, "--models", models)
    assert json.loads(manifest.read_text()) == uncalibrated

    study = lintel_eval.study("calibrate", manifest, fitted, "--check", unseen, "--models", models)
    rates = study["sections"][0]["rows"]
    assert all(row["strangers_admitted"] <= 0.1 for row in rates if row["use"] == "fitted")
    assert {row["use"] for row in rates if row["set"] == "unseen"} == {"held out"}
    # The webcam's people look more alike than ORL's, so this fit is too loose, and is raised.
    assert any(row["strangers_admitted"] > 0.1 for row in rates)
    assert study["text"].startswith("The fit did not hold")
    assert uncalibrated.items() <= json.loads(manifest.read_text()).items()
    (row,) = lintel_eval.study(*door)["door"]
    assert row["strangers_admitted"] <= 0.1 and row["members_admitted"] > 80
