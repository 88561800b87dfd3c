"""lintel-eval's figures, against NumPy and against planted answers."""

import base64
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

PIXEL = ("--aligned", "--features", "pixel")


def columns(files):
    x = np.array([np.asarray(Image.open(file), float).ravel() for file in files]).T
    x -= x.mean(0)
    return x / np.linalg.norm(x, axis=0)


def kept(eigenvalues):
    return np.searchsorted(np.cumsum(eigenvalues), 0.98 * eigenvalues.sum()) + 1


def reference_scores(method, x, owners, differences, q):
    """A row a person and a column a probe, by the papers' equations."""
    own = [owners == person for person in np.unique(owners)]
    if method.startswith("lra"):
        data = np.hstack([x, differences]) if method.endswith("gl") else x
        gram = data.T @ data
        spectrum = np.linalg.eigvalsh(gram)[::-1]
        ridge = spectrum[kept(spectrum) - 1] if "star" in method else 0.01
        weights = np.linalg.solve(gram + ridge * np.eye(len(gram)), data.T @ q)[: len(owners)]
        return np.array(own) @ weights
    if method == "lrc-1":
        residuals = [q - x[:, k] @ np.linalg.pinv(x[:, k]) @ q for k in own]
        return -np.linalg.norm(residuals, axis=1)
    if method == "lrc-2":
        weights = np.linalg.pinv(x) @ q
        return -np.linalg.norm([q - x[:, k] @ weights[k] for k in own], axis=1)
    centred = x - x.mean(1, keepdims=True)
    gaps = x.T[:, None] - q.T[None]
    if method == "pca":
        axes, spreads, _ = np.linalg.svd(centred, full_matrices=False)
        distances = np.linalg.norm(gaps @ axes[:, : kept(spreads**2)], axis=2)
    else:
        _, spreads, axes = np.linalg.svd(centred.T.reshape(-1, 64), full_matrices=False)
        projected = gaps.reshape(*gaps.shape[:2], 64, 64) @ axes[: kept(spreads**2)].T
        distances = np.linalg.norm(projected, axis=2).sum(2)
    return np.array([-distances[k].min(0) for k in own])


def test_rankings_equal_numpy(lintel_eval, draw_faces):
    faces = draw_faces(people=14, photos=6, light=6, noise=7)
    methods = ["lra", "lra-gl", "lra-star", "lra-star-gl", "lrc-1", "lrc-2", "pca", "2dpca"]
    options = ("--photos", 2, "--splits", 1, "--generic-people", 2, "--methods", ",".join(methods))
    study = lintel_eval.study("rank", faces, *PIXEL, *options)

    gallery = [Path(file) for file in study["galleries"][0]["splits"][0]]
    files = sorted(faces.glob("*/*"))
    probes = [file for file in files[12:] if file not in gallery]
    owners, truth = (np.array([int(f.parent.name[1:]) - 2 for f in s]) for s in (gallery, probes))
    generic = [columns(files[:6]), columns(files[6:12])]
    differences = np.hstack([subject[:, 1:] - subject[:, :1] for subject in generic])
    assert [row["method"] for row in study["rank"]] == methods
    for row in study["rank"]:
        scores = reference_scores(
            row["method"], columns(gallery), owners, differences, columns(probes)
        )
        places = (scores >= scores[truth, range(len(probes))]).sum(0)
        expected = [100 * np.mean(places <= rank) for rank in range(1, 13)]
        assert row["cmc"] == pytest.approx(expected), row["method"]
        assert row["rank_1"] == pytest.approx(expected[0])
        assert expected[0] < 100, "too easy to tell the methods apart"


@pytest.mark.parametrize("photos", [1, 3])
def test_every_other_method_and_feature_finds_plain_patterns(lintel_eval, draw_faces, photos):
    methods = "chi-square,pca-lda,random-subspace,quad-tree,quad-tree-paper,lra"
    options = ("--features", "pixel,gabor,lbp,lbp-plain", "--methods", methods, "--trees", 3)
    faces = draw_faces(people=6, noise=0.1, side=32)
    study = lintel_eval.study(
        "rank", faces, "--aligned", *options, "--splits", 1, "--photos", photos
    )
    assert [row["rank_1"] for row in study["rank"]] == [100] * 9
    assert sum(side**2 for _, _, side in study["pictures"][3]["leaves"]) == 32 * 32


def test_generic_people_of_either_folder_cancel_a_shared_light(lintel_eval, draw_faces):
    faces = draw_faces(light=8, noise=2)
    others = draw_faces(people=3, light=8, noise=2, name="others")
    for person in others.iterdir():
        shutil.rmtree(faces / person.name)
    for generic in (("--generic", others), ("--generic-people", 3)):
        study = lintel_eval.study("rank", faces, *PIXEL, *generic, "--splits", 3)
        rank_1 = {row["method"]: row["rank_1"] for row in study["rank"]}
        assert rank_1["lra-gl"] > rank_1["lra"] + 15
        errors = {row["generic_people"]: row["error"] for row in study["generic"]}
        assert list(errors) == [0, 1, 2, 3]
        assert errors[0] == pytest.approx(100 - rank_1["lra"])
        assert errors[3] == pytest.approx(100 - rank_1["lra-gl"])


def test_splits_are_seeded_and_summarised(lintel_eval, draw_faces):
    command = ("rank", draw_faces(light=4), *PIXEL, "--methods", "lrc-1", "--splits", 4)
    first = lintel_eval.study(*command, "--threads", 1)
    assert lintel_eval.study(*command, "--threads", 3) == first
    assert lintel_eval.study(*command, "--seed", 1)["galleries"] != first["galleries"]
    row = first["rank"][0]
    assert row["rank_1"] == pytest.approx(np.mean(row["splits"]))
    assert 0 < row["deviation"] == pytest.approx(np.std(row["splits"], ddof=1))
    assert f"{row['rank_1']:.2f}" in first["text"]
    assert np.sum(row["histogram"], axis=0)[1:] == pytest.approx([100, 100])
    accepted, refused = np.array(row["det"]).T
    assert (np.diff(accepted) >= 0).all() and (np.diff(refused) <= 0).all()
    assert refused[0] > refused[-1]


def test_a_basis_picture_looks_like_its_person(lintel_eval, draw_faces):
    faces = draw_faces()
    picture = lintel_eval.study("rank", faces, *PIXEL, "--splits", 1)["pictures"][2]
    levels = np.frombuffer(base64.b64decode(picture["pixels"]), np.uint8)
    assert picture["label"] == "p02"
    assert np.corrcoef(levels, columns([faces / "p02/0.png"])[:, 0])[0, 1] > 0.8


def test_increments_name_the_same_people_as_a_batch_fit(lintel_eval, draw_faces):
    faces = draw_faces(people=20, photos=6, light=6, noise=9)
    study = lintel_eval.study("rank", faces, *PIXEL, "--photos", 4, "--splits", 1, "--increments")
    rows = study["increments"]
    assert [(row["samples"], row["disagreements"]) for row in rows] == [(50, 0), (80, 0)]
    assert rows[-1]["rank_1"] == study["rank"][1]["rank_1"] < 100


def test_identical_people_are_misses_by_every_method(lintel_eval, draw_faces):
    faces = draw_faces(people=1, photos=3, noise=0)
    shutil.copytree(faces / "p00", faces / "p01")
    methods = "lrc-1,pca,2dpca,pca-lda,lrc-2,lra,lra-star,random-subspace,quad-tree"
    options = ("--photos", "1,2", "--splits", 1, "--trees", 2, "--methods", methods)
    for row in lintel_eval.study("rank", faces, *PIXEL, *options)["rank"]:
        assert row["rank_1"] <= 50, row["method"]
        assert row["cmc"][1] == 100, row["method"]


def test_the_door_counts_members_misnamed_and_strangers(lintel_eval, draw_faces):
    def door(faces, *options):
        study = lintel_eval.study("door", faces, *PIXEL, "--splits", 1, *options)
        keys = ("people", "members_admitted", "misnamed", "strangers_admitted")
        return [tuple(row[key] for key in keys) for row in study["door"]]

    faces = draw_faces(people=32, photos=3)
    assert door(faces, "--sizes", "9,30") == [(9, 0, 0, 0), (30, 100, 0, 0)]
    assert door(faces, "--sizes", 30, "--quad-tree", "--trees", 1) == [(30, 100, 0, 0)]
    assert door(faces, "--generic-people", 8, "--photos", 2) == [(10, 100, 0, 0), (12, 100, 0, 0)]

    def headroom(size):
        [row] = lintel_eval.study("door", faces, *PIXEL, "--splits", 1, "--sizes", size)["door"]
        return row["headroom"]

    assert headroom(9) is None and headroom(16) > 0

    # A photo filed under the wrong person is now and then a stranger let in, or a member misnamed.
    shutil.copy(faces / "p00/0.png", faces / "p01/3.png")
    [(_, members, misnamed, strangers)] = door(faces, "--sizes", 16)
    assert members < 100 and 0 < misnamed < 3 and 0 < strangers < 3
    assert headroom(16) < 0


def test_the_default_pipeline_at_a_webcam(lintel_eval, photo_set, needs_models, tmp_path):
    for person in sorted(photo_set("webcam").iterdir())[:4]:
        (tmp_path / "site" / person.name).mkdir(parents=True)
        for photo in sorted(person.iterdir())[:3]:
            shutil.copy(photo, tmp_path / "site" / person.name)
    rows = lintel_eval.study("door", tmp_path / "site", "--splits", 1, "--threads", 1)["door"]
    assert [row["people"] for row in rows] == [1, 2]
    assert all(row["members_admitted"] > 90 and row["strangers_admitted"] == 0 for row in rows)
    rows = lintel_eval.study("rank", tmp_path / "site", "--splits", 2, "--threads", 1)["rank"]
    assert [(row["method"], row["rank_1"]) for row in rows] == [("lrc-1", 100), ("lra", 100)]


def test_the_quad_tree_reaches_the_paper_on_orl(lintel_eval, photo_set):
    options = ("--methods", "quad-tree", "--trees", 3, "--splits", 3)
    assert lintel_eval.study("rank", photo_set("orl32"), *PIXEL, *options)["rank"][0]["rank_1"] > 61


def test_a_protocol_chooses_its_lights_and_generic_people(lintel_eval, draw_faces):
    yaleb = draw_faces(people=12, photos=5, side=16, name="yaleb")
    lights = ["A+000E+00", "A+005E+10", "A-020E+10", "A+050E+00", "A+050E-40"]
    for photo in list(yaleb.glob("*/*")):
        photo.rename(photo.with_name(f"yaleB_P00{lights[int(photo.stem)]}.png"))
    study = lintel_eval.study("protocol", "yaleb-generic", "--data", yaleb.parent, "--splits", 1)
    assert (study["photos"], study["people"], study["generic_people"]) == (24, 2, 10)
    assert len(study["rank"]) == 8
    assert "pie32" in lintel_eval.refusal("protocol", "pie-lights", "--data", yaleb.parent)
