"""lintel-eval with folders and lists as people really have them."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest
from PIL import Image

PIXEL = ("--aligned", "--features", "pixel")


def test_strays_are_reported_and_change_nothing(lintel_eval, draw_faces):
    faces = draw_faces(light=4)
    clean = lintel_eval.study("rank", faces, *PIXEL)
    strays = ["p00/Thumbs.db", "p01/.DS_Store", "p02/empty.jpg", "README.txt", "p03/half.png"]
    for stray in strays:
        (faces / stray).write_bytes(b"" if "empty" in stray else b"not a photo")
    (faces / "p03/half.png").write_bytes((faces / "p03/0.png").read_bytes()[:2000])
    shutil.copy(faces / "p04/0.png", faces / "p04/._0.png")
    shutil.copytree(faces / "p05", faces / ".Trash")
    (faces / "p06/old").mkdir()
    (faces / "p07/gone.png").symlink_to("nowhere")
    os.mkfifo(faces / "p08/pipe")
    strays += ["p04/._0.png", ".Trash", "p06/old", "p07/gone.png", "p08/pipe"]

    study = lintel_eval.study("rank", faces, *PIXEL)
    assert set(study["skipped"]) == {str(faces / stray) for stray in strays}
    assert "10 files skipped" in study["text"]
    assert study["rank"] == clean["rank"]


def test_a_flat_image_is_refused_and_counts_as_a_miss(lintel_eval, draw_faces):
    faces = draw_faces(people=2, photos=2)
    Image.new("L", (64, 64), 90).save(faces / "p00/1.png")
    study = lintel_eval.study("rank", faces, *PIXEL)
    assert study["refused"] == {str(faces / "p00/1.png"): "flat image"}
    assert [row["splits"] for row in study["rank"]] == [[50] * 10] * 2


def test_names_stay_text(lintel_eval, draw_faces, tmp_path):
    faces = draw_faces(people=3)
    name = "<!--<script><img src=x onerror=alert(1)>\x1b[2J Zoë %RESULTS%"
    (faces / "p00/Thumbs.db").touch()
    (faces / "p00").rename(faces / name)
    (faces / "p01").rename(faces / os.fsdecode(b"caf\xe9"))
    study = lintel_eval.study("rank", faces, *PIXEL, "--report", tmp_path / "report.html")
    assert "\x1b" not in study["text"] and "Zoë" in study["text"]
    assert [row["label"] for row in study["pictures"]] == [name, "caf\ufffd", "p02"]

    page = (tmp_path / "report.html").read_text()
    assert "<img" not in page and "<!--" not in page
    embedded = re.search(r'type="application/json">(.*?)</script>', page)[1]
    assert json.loads(embedded) == json.loads(lintel_eval.results.read_text())
    assert "Chart.js v" in page and not re.search(r"<(script|link)[^>]*(src|href)=", page)


def test_a_terminal_gets_a_progress_bar(lintel_eval, draw_faces):
    ours, theirs = pty.openpty()
    command = [lintel_eval.program, "rank", draw_faces(people=2), *PIXEL, "--splits", "1"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True, timeout=60)
    assert b"#] 100% reading photos" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rank --photos 4", "lower --photos"),
        ("rank --photos 0", "--photos"),
        ("rank --methods chi-square", "needs --features lbp-plain"),
        ("rank --methods lra-gl", "needs generic photos"),
        ("rank --methods magic", "quad-tree"),
        ("rank --generic-people 12", "nobody is left"),
        ("rank --generic absent", 'Cannot read the folder "absent"'),
        ("rank --alpha 1", "alpha is 1"),
        ("rank --report absent/report.html", "absent"),
        ("rank --report /", "Cannot write"),
        ("rank --features embedding --models absent", "MODEL_MISSING"),
        ("door --sizes 12", "leaves no strangers"),
        ("door --photos 4", "lower --photos"),
        ("door --rate 1e-6", "supports 0.001 to 0.1"),
        ("door --rate nan", "supports 0.001 to 0.1"),
        ("door --features lbp --quad-tree", "needs --features pixel"),
    ],
)
def test_refusals_name_the_cause(lintel_eval, draw_faces, arguments, message):
    assert message in lintel_eval.refusal(*arguments.split(), draw_faces(side=8), *PIXEL)


def test_folders_without_faces_are_refused(lintel_eval, draw_faces):
    faces = draw_faces(people=1)
    assert "folder of their own" in lintel_eval.refusal("rank", faces / "p00", *PIXEL)
    for photo in faces.glob("*/*"):
        photo.write_text("text")
    assert "No file gave a usable face" in lintel_eval.refusal("rank", faces, *PIXEL)


@pytest.fixture
def lists(draw_faces):
    """The arguments for lists of six people's photos. One of the six probes is mislabelled."""
    faces = draw_faces(people=8)
    shutil.copy(faces / "p01/1.png", faces / "p00/1.png")
    (faces / "gallery.txt").write_text("".join(f"p0{p}/0.png\n" for p in range(6)))
    (faces / "probes.txt").write_text("".join(f"p0{p}/1.png\n" for p in range(6)))
    return ("lists", *PIXEL, "--gallery", faces / "gallery.txt", "--probes", faces / "probes.txt")


def test_each_probe_list_has_its_rows(lintel_eval, lists):
    faces = lists[-1].parent
    (faces / "later.txt").write_text("p02/2.png\np03/1.png\n")
    (faces / "generic.txt").write_text("p06/0.png\np06/1.png\np07/0.png\np07/1.png\n")
    study = lintel_eval.study(*lists, faces / "later.txt", "--generic", faces / "generic.txt")
    rows = [(row["probes"], round(row["rank_1"])) for row in study["rank"]]
    assert rows == [(6, 83)] * 3 + [(2, 100)] * 3
    assert study["generic_people"] == 2


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("/", "\\"),
        lambda text: text.replace("\n", "\r").strip(),
        lambda text: "# Set fb\n\n" + text.replace("\n", " \t\n\n  "),
        lambda text: re.sub(r"(.+)", r'"./\1"', text),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(lintel_eval, lists, saved):
    lists[-1].write_bytes(saved(lists[-1].read_text()).encode())
    assert lintel_eval.study(*lists)["rank"][0]["rank_1"] == pytest.approx(500 / 6)


def test_people_can_be_named_by_the_start_of_the_file_name(lintel_eval, lists, tmp_path):
    for photo in lists[-1].parent.glob("*/*"):
        photo.rename(tmp_path / f"{photo.parent.name}_{photo.name}")
    for file in (lists[-1], lists[-3]):
        file.write_text(file.read_text().replace("/", "_"))
    assert "--person-prefix" in lintel_eval.refusal(*lists, "--root", tmp_path)
    study = lintel_eval.study(*lists, "--root", tmp_path, "--person-prefix", 3)
    assert study["rank"][0]["rank_1"] == pytest.approx(500 / 6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"p00/1.png\r\np00/9.png", '"p00/9.png" on line 2, which is not a file'),
        (b"p00/1.png\n\n./p00/1.png", "on line 3 for the second time"),
        (b"p00/0.png", "is in the gallery too"),
        (b"p07/0.png", '"p07", who is not in the gallery'),
        (b"\n# nothing\n", "names no files"),
        ("p00/1.png".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_wrong_list_is_refused(lintel_eval, lists, text, message):
    lists[-1].write_bytes(text)
    assert message in lintel_eval.refusal(*lists)


def test_a_list_given_twice_is_refused(lintel_eval, lists):
    assert "twice" in lintel_eval.refusal(*lists, lists[-1])
