"""A photo as people really send it gets the answer of the clean one."""

import os

import pillow_heif
import pytest
from harness import PHOTOS, name_of, photo_set, refused
from pictures import encoded, opened
from PIL import Image

pillow_heif.register_heif_opener()

ANN = "0002"
T = Image.Transpose
# How the stored pixels lie under each EXIF orientation.
STORED_AS = {
    1: None, 2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE, 6: T.ROTATE_90, 7: T.TRANSVERSE, 8: T.ROTATE_270,
}  # fmt: skip


@pytest.fixture(scope="module")
def identify(server):
    server.admin.CreateGallery(gallery_id="photos", options={"liveness": "LIVENESS_OFF"})
    for person in (ANN, "0008", "0010", "0012"):
        image = photo_set("webcam")[person][0]
        server.admin.Enroll(gallery_id="photos", person_id=person, image=image)
    return lambda image, **fields: server.admin.Identify(gallery_id="photos", image=image, **fields)


@pytest.fixture(scope="module")
def picture():
    return opened(photo_set("webcam")[ANN][5])


@pytest.fixture(scope="module")
def box(identify, picture):
    return identify(encoded(picture)).face.box


def assert_ann_at(reply, box, scale=1, left=0, top=0):
    assert reply.person_id == ANN, reply
    found = reply.face.box
    centre = (found.x + found.width / 2, found.y + found.height / 2)
    expected = (left + scale * (box.x + box.width / 2), top + scale * (box.y + box.height / 2))
    assert centre == pytest.approx(expected, abs=0.08 * scale * box.width)


def sixteen_bit(picture):
    return picture.convert("L").convert("I").point(lambda value: value * 257).convert("I;16")


FORMATS = {
    "progressive JPEG": lambda p: encoded(p, "JPEG", progressive=True),
    "CMYK JPEG": lambda p: encoded(p.convert("CMYK"), "JPEG"),
    "grey JPEG": lambda p: encoded(p.convert("L"), "JPEG"),
    "JPEG with trailing bytes": lambda p: encoded(p, "JPEG") + b"a motion photo's video",
    "JPEG over 4 MiB": lambda p: encoded(p, "JPEG") + os.urandom(5 << 20),
    "palette PNG": lambda p: encoded(p.quantize()),
    "alpha PNG": lambda p: encoded(p.convert("RGBA")),
    "16-bit PNG": lambda p: encoded(sixteen_bit(p)),
    "WebP": lambda p: encoded(p, "WEBP"),
    "lossless WebP": lambda p: encoded(p, "WEBP", lossless=True, method=0),
    "HEIC": lambda p: encoded(p, "HEIF", enc_params={"preset": "ultrafast"}),
    "BMP": lambda p: encoded(p, "BMP"),
    "PGM": lambda p: encoded(p.convert("L"), "PPM"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_formats(identify, picture, box, name):
    assert_ann_at(identify(FORMATS[name](picture)), box)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF"])
def test_every_orientation(identify, picture, box, kind):
    options = {"enc_params": {"preset": "ultrafast"}} if kind == "HEIF" else {}
    for orientation, turn in STORED_AS.items():
        exif = Image.Exif()
        exif[0x0112] = orientation
        stored = picture if turn is None else picture.transpose(turn)
        assert_ann_at(identify(encoded(stored, kind, exif=exif.tobytes(), **options)), box)


def test_raw_frames(identify, picture, box):
    luma, blue, red = picture.convert("YCbCr").split()
    chroma = Image.merge("LA", (blue.reduce(2), red.reduce(2)))
    for kind, pixels in [
        ("RGB", picture.tobytes()),
        ("GREY", luma.tobytes()),
        ("NV12", luma.tobytes() + chroma.tobytes()),
    ]:
        raw = {"pixel_format": f"PIXEL_FORMAT_{kind}", "width": 640, "height": 480}
        assert_ann_at(identify(pixels, raw=raw), box)


@pytest.mark.slow
def test_a_48_megapixel_portrait(identify, picture, box):
    portrait = picture.crop((140, 0, 500, 480)).resize((6000, 8000), Image.Resampling.BILINEAR)
    exif = Image.Exif()
    exif[0x0112] = 6
    image = encoded(portrait.transpose(STORED_AS[6]), "JPEG", exif=exif, quality=95)
    assert_ann_at(identify(image), box, scale=8000 / 480, left=-140 * 8000 / 480)


@pytest.mark.parametrize("side", [112, 1200])
def test_a_tight_crop(identify, picture, box, side):
    left = box.x + (box.width - box.height) // 2
    crop = picture.crop((left, box.y, left + box.height, box.y + box.height))
    assert identify(encoded(crop.resize((side, side)), "JPEG")).person_id == ANN


def test_an_80_pixel_face_in_a_1080p_frame(identify, picture, box):
    scale = 80 / box.height
    frame = Image.new("RGB", (1920, 1080), "grey")
    frame.paste(picture.resize((round(640 * scale), round(480 * scale))), (1400, 700))
    assert_ann_at(identify(encoded(frame, "JPEG", quality=90)), box, scale, 1400, 700)


def test_a_face_cut_by_the_edge_has_its_box_inside(identify, picture, box):
    cut = picture.crop((box.x + box.width // 10, box.y + box.height // 8, 640, 480))
    reply = identify(encoded(cut))
    found = reply.face.box
    assert reply.person_id == ANN
    assert min(found.x, found.y) >= 0
    assert found.x + found.width <= cut.width and found.y + found.height <= cut.height


def test_sideways_pixels_are_never_somebody_else(identify):
    for person, photos in photo_set("webcam").items():
        for turn in (T.ROTATE_90, T.ROTATE_180, T.ROTATE_270):
            reply = identify(encoded(opened(photos[5]).transpose(turn), "JPEG"))
            assert reply.person_id in (person, "")


def test_every_ordinary_file_decodes(identify):
    photo_set("formats")
    files = [path for path in (PHOTOS / "formats").rglob("*") if path.suffix in (".jpg", ".png")]
    assert len(files) > 150
    assert "MATCH" not in {name_of(identify(path), "decision") for path in files}


def test_bytes_that_are_no_image_are_refused(identify, picture):
    jpeg = encoded(picture, "JPEG")
    for reason, image in [
        ("IMAGE_EMPTY", b""),
        ("IMAGE_DAMAGED", jpeg[: len(jpeg) // 2]),
        ("IMAGE_FORMAT_UNSUPPORTED", encoded(picture, "GIF")),
        ("IMAGE_TOO_MANY_PIXELS", b"P5 30000 30000 255\n"),
    ]:
        refused("INVALID_ARGUMENT", reason, identify, image)
