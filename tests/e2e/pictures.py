"""Variations on real photos."""

import io

from PIL import Image, ImageDraw


def encoded(picture, kind="PNG", **options):
    out = io.BytesIO()
    picture.save(out, kind, **options)
    return out.getvalue()


def opened(path):
    return Image.open(path).convert("RGB")


def empty_room():
    return encoded(Image.linear_gradient("L").resize((640, 480)).convert("RGB"))


def masked(picture, box):
    """With a light blue mask drawn over the nose and mouth of the face in `box`."""
    outline = [(0, 0.52), (0.5, 0.47), (1, 0.52), (0.92, 0.85), (0.5, 1.02), (0.08, 0.85)]
    picture = picture.copy()
    corners = [(box.x + x * box.width, box.y + y * box.height) for x, y in outline]
    ImageDraw.Draw(picture).polygon(corners, fill=(150, 195, 225))
    return picture


def side_by_side(front, other, scale):
    """`front`, with `other` beside it at `scale`."""
    other = other.resize((round(other.width * scale), round(other.height * scale)))
    both = Image.new("RGB", (front.width + other.width, front.height), "grey")
    both.paste(front)
    both.paste(other, (front.width, 0))
    return both
