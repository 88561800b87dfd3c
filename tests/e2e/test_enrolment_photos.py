"""Enrolment takes the photos that sites really have, and none that would let strangers in."""

import random

import grpc
import pytest
from faults import picture_of, pixels_of
from harness import photo_set, reason_of
from pictures import encoded, opened
from PIL import Image, ImageDraw

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def people(server):
    """Of two cameras: a picture of each person, the box of its face, and another photo."""
    server.admin.CreateGallery(gallery_id="boxes", options={"liveness": "LIVENESS_OFF"})
    everyone = [*photo_set("webcam").values(), *list(photo_set("caltech").values())[:7]]
    return [
        (opened(own[0]), server.admin.Identify(gallery_id="boxes", image=own[0]).face.box, own[1])
        for own in everyone
    ]


@pytest.fixture
def outcomes(server, new_gallery):
    """Of enrolling each image: the refusal's reason, or whether its other photo then matches."""

    def enrol(pairs):
        gallery, results = new_gallery(), []
        for image, other in pairs:
            try:
                server.admin.Enroll(gallery_id=gallery, person_id="p", image=image, replace=True)
            except grpc.RpcError as error:
                results.append(reason_of(error))
                continue
            match = other and server.admin.Identify(gallery_id=gallery, image=other).person_id
            results.append("matches" if match else "enrolled")
        return results

    return enrol


def portrait(picture, box, share):
    reach = (box.width * box.height) ** 0.5 / share / 2
    x, y = box.x + box.width / 2, box.y + box.height * 0.45
    return picture.crop((x - reach, y - reach, x + reach, y + reach)).resize((96, 96))


def speck(picture, box, resample):
    scale = 22 / (box.width * box.height) ** 0.5
    small = picture.resize((round(picture.width * scale), round(picture.height * scale)))
    return small.resize(picture.size, resample)


def in_round_frames(picture, box):
    picture = picture.copy()
    for across in (0.27, 0.73):
        x, y, reach = box.x + across * box.width, box.y + 0.4 * box.height, 0.22 * box.width
        lens = (x - reach, y - 0.7 * reach, x + reach, y + 0.7 * reach)
        ImageDraw.Draw(picture).rounded_rectangle(lens, reach / 2, None, "#141010", box.width // 18)
    return picture


def avatar(seed, side):
    rng = random.Random(seed)
    skin = rng.choice(["#ffdbb4", "#edb98a", "#d08b5b", "#ae5d29"])
    picture = Image.new("RGB", (800, 800), rng.choice(["#b1e2ff", "#e6e6e6", "#a7ffc4"]))
    pen, wide, eyes = ImageDraw.Draw(picture), rng.randint(160, 190), rng.randint(68, 82)
    pen.ellipse((100, 620, 700, 1050), "#3c4f5c")
    pen.ellipse((385 - wide, 90, 415 + wide, 480), "#4a312c")
    pen.ellipse((400 - wide, 175, 400 + wide, 620), skin)
    for x in (400 - eyes, 400 + eyes):
        pen.ellipse((x - 36, 338, x + 36, 382), "white")
        pen.ellipse((x - 17, 342, x + 17, 378), "#2c1b18")
        pen.arc((x - 44, 300, x + 44, 350), 200, 340, "#4a312c", 11)
    pen.arc((375, 410, 425, 460), 20, 160, "#8a4b28", 7)
    pen.pieslice((340, 460, 460, 550), 0, 180, "#a83c3c")
    return picture.resize((side, side), Image.Resampling.LANCZOS)


@pytest.mark.parametrize("share", [0.4, 0.5, 0.65])
def test_a_directorys_portrait_enrols(people, outcomes, share):
    pairs = [(encoded(portrait(p, box, share), "JPEG", quality=85), o) for p, box, o in people]
    assert outcomes(pairs) == ["matches"] * len(people)


def test_a_bare_face_in_dim_light_enrols(people, outcomes):
    pairs = [(encoded(picture_of(0.45 * pixels_of(p)), "JPEG"), o) for p, _, o in people]
    assert outcomes(pairs) == ["matches"] * len(people)


def test_a_jpeg_without_its_end_marker_enrols(people, outcomes):
    assert (
        outcomes([(other.read_bytes()[:-2], other) for *_, other in people[:2]]) == ["matches"] * 2
    )


@pytest.mark.parametrize("resample", ["NEAREST", "BILINEAR", "BICUBIC", "LANCZOS"])
def test_an_enlarged_speck_is_refused(people, outcomes, resample):
    specks = [speck(picture, box, Image.Resampling[resample]) for picture, box, _ in people]
    assert "enrolled" not in outcomes(
        [(encoded(each, "JPEG", quality=90), None) for each in specks]
    )


def test_heavy_frames_are_refused_at_enrolment_and_may_be_worn_at_the_door(people, outcomes):
    framed = [encoded(in_round_frames(picture, box)) for picture, box, _ in people]
    assert outcomes([(image, None) for image in framed]) == ["HEAVY_GLASSES"] * len(people)
    worn = outcomes([(other, image) for (*_, other), image in zip(people, framed, strict=True)])
    assert worn.count("matches") >= len(people) - 1


@pytest.mark.parametrize(("side", "kind"), [(400, "PNG"), (256, "JPEG"), (128, "PNG")])
def test_a_cartoon_is_refused(outcomes, side, kind):
    results = outcomes([(encoded(avatar(seed, side), kind), None) for seed in range(12)])
    assert "enrolled" not in results and "NOT_A_PHOTO" in results
