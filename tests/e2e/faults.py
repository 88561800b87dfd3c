"""What goes wrong between a lens and the server. Each takes and gives RGB pixels as floats."""

import io

import numpy as np
from pictures import encoded, opened
from PIL import Image, ImageFilter


def picture_of(pixels):
    return Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))


def pixels_of(picture):
    return np.asarray(picture, np.float32)


def as_request(pixels):
    picture = picture_of(pixels)
    raw = {"pixel_format": "PIXEL_FORMAT_RGB", "width": picture.width, "height": picture.height}
    return {"image": picture.tobytes(), "raw": raw}


def through_jpeg(pixels, quality=90):
    return pixels_of(opened(io.BytesIO(encoded(picture_of(pixels), "JPEG", quality=quality))))


def with_chroma(change):
    """`change` takes the colour as Cb + i Cr."""

    def fault(pixels):
        ycc = pixels_of(picture_of(pixels).convert("YCbCr")).copy()
        chroma = change(ycc[..., 1] - 128 + 1j * (ycc[..., 2] - 128))
        ycc[..., 1], ycc[..., 2] = chroma.real + 128, chroma.imag + 128
        changed = Image.frombytes("YCbCr", pixels.shape[1::-1], picture_of(ycc).tobytes())
        return pixels_of(changed.convert("RGB"))

    return fault


def planar_read_as_interleaved(chroma):
    half = chroma[::2, ::2]
    misread = np.concatenate([half.real.ravel(), half.imag.ravel()]).reshape(*half.shape, 2)
    whole = (misread[..., 0] + 1j * misread[..., 1]).repeat(2, 0).repeat(2, 1)
    return whole[: chroma.shape[0], : chroma.shape[1]]


def interleaved_read_as_planar(chroma):
    half = chroma[::2, ::2]
    u, v = np.stack([half.real, half.imag], -1).reshape(2, *half.shape)
    return (u + 1j * v).repeat(2, 0).repeat(2, 1)[: chroma.shape[0], : chroma.shape[1]]


def gains(*rgb):
    return lambda pixels: through_jpeg(pixels * np.float32(rgb))


def infrared(pixels):
    """Without its filter, a sensor sees infrared in every channel, and the picture turns pink."""
    return through_jpeg((pixels + pixels[..., :1]) / 2 * np.float32([1.15, 0.82, 1.05]))


def backlight(pixels):
    """The exposure is set for a window: all else is dark, under the lens's flare."""
    window = np.clip((pixels.mean(2) - 195) / 35, 0, 1)
    flare = pixels_of(picture_of(255 * window).filter(ImageFilter.BoxBlur(50))) / 5 + 10
    return through_jpeg(0.4 * pixels + (150 * window + flare)[..., np.newaxis])


def squeezed(across, down):
    def fault(pixels):
        picture = picture_of(pixels)
        size = round(picture.width * across), round(picture.height * down)
        return through_jpeg(pixels_of(picture.resize(size, Image.Resampling.BOX)))

    return fault


def barred(axis):
    def fault(pixels):
        pixels = pixels.copy()
        lines = np.moveaxis(pixels, axis, 0)
        lines[: len(lines) // 8] = lines[-len(lines) // 8 :] = 16 * axis
        return through_jpeg(pixels, 80)

    return fault


def noisy(pixels):
    return 0.6 * pixels + 7 * np.random.default_rng(0).standard_normal(pixels.shape, np.float32)


def grainy(pixels):
    """Noise that is the same in every channel, as is left once a camera has smoothed colour."""
    grain = np.random.default_rng(0).standard_normal((*pixels.shape[:2], 1), np.float32)
    return through_jpeg(0.6 * pixels + 5 * grain, 95)


def tinted(*rgb):
    """Monochrome. A gain over 1 burns that channel out in the highlights."""
    return lambda pixels: gains(*rgb)(pixels.mean(2, keepdims=True))


FAULTS = {
    "BGR sent as RGB": lambda pixels: pixels[..., ::-1],
    "NV21 sent as NV12": with_chroma(lambda chroma: chroma.imag + 1j * chroma.real),
    "I420 sent as NV12": with_chroma(planar_read_as_interleaved),
    "NV12 sent as I420": with_chroma(interleaved_read_as_planar),
    "hue turned a quarter": with_chroma(lambda chroma: chroma * 1j),
    "hue turned back a quarter": with_chroma(lambda chroma: chroma * -1j),
    "hue inverted": with_chroma(lambda chroma: -chroma),
    "a third of the colour": with_chroma(lambda chroma: chroma / 3),
    "twice the colour": with_chroma(lambda chroma: chroma * 2),
    "no infrared filter": infrared,
    "cool cast": gains(0.75, 1, 1.25),
    "warm cast": gains(1.25, 1, 0.7),
    "green cast": gains(0.85, 1.15, 0.85),
    "a fifth of the light": gains(0.2, 0.2, 0.2),
    "1.5 times the light": gains(1.5, 1.5, 1.5),
    "twice the light": gains(2, 2, 2),
    "three times the light": gains(3, 3, 3),
    "backlit": backlight,
    "dim and noisy": noisy,
    "dim and grainy": grainy,
    "sepia, burnt out": tinted(2, 1.5, 1),
    "green monochrome, burnt out": tinted(1.4, 2.4, 1.6),
    "bars above and below": barred(0),
    "bars at the sides": barred(1),
    "half the width": squeezed(0.5, 1),
    "three quarters the height": squeezed(1, 0.75),
}
