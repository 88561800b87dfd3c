"""What a call takes for a picture: a file's path, a file's bytes, or a Frame of bare pixels."""

import os
from typing import Any, Literal, Protocol

from lintel import v1
from lintel.errors import InvalidArgumentError
from lintel.files import FilePath, read_file

MAX_IMAGE_BYTES = 32 << 20

PixelFormat = Literal["bgr", "rgb", "grey", "yuyv", "nv12", "nv21", "i420"]
_CHANNELS = {"bgr": 3, "rgb": 3, "grey": 1, "yuyv": 2, "nv12": 1, "nv21": 1, "i420": 1}
# In these formats the chroma planes follow the luma plane, and add half its height.
_PLANAR = ("nv12", "nv21", "i420")


class Array(Protocol):
    """As much of a NumPy array as is used, so that NumPy need not be installed."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> object: ...
    def tobytes(self) -> bytes: ...


class Frame:
    """A copy of a camera's bare 8-bit pixels.

        Frame(array, "bgr")                             # OpenCV's order. Pillow's is "rgb".
        Frame(buffer, "nv12", width=640, height=480)    # `stride`, if the rows are padded

    The format is never guessed, since a face with red and blue exchanged is refused.
    """

    def __init__(
        self,
        pixels: Array | bytes | bytearray | memoryview,
        pixel_format: PixelFormat,
        *,
        width: int = 0,
        height: int = 0,
        stride: int = 0,
    ) -> None:
        if pixel_format not in _CHANNELS:
            raise _bad_layout(f"{pixel_format!r} is not one of {', '.join(_CHANNELS)}.")
        if isinstance(pixels, bytes | bytearray | memoryview):
            if width <= 0 or height <= 0:
                raise _bad_layout("Give the width and the height of bare bytes.")
            self.data = bytes(pixels)
        else:
            if width or height or stride:
                raise _bad_layout("An array has its own size. Give no width, height or stride.")
            width, height = _size_of(pixels, pixel_format)
            self.data = pixels.tobytes()
        self.raw = v1.RawFormat(
            pixel_format=f"PIXEL_FORMAT_{pixel_format.upper()}",
            width=width,
            height=height,
            stride=stride,
        )


File = bytes | bytearray | memoryview | FilePath
Image = File | Frame


def file_bytes(file: File) -> bytes:
    if isinstance(file, str | os.PathLike):
        return read_file(file, MAX_IMAGE_BYTES)
    if isinstance(file, bytes | bytearray | memoryview):
        return bytes(file)
    raise InvalidArgumentError(
        "INVALID_FIELD", f"Give a file's path or its bytes, not a {type(file).__name__}."
    )


def image_fields(image: Image) -> dict[str, Any]:
    """A request's `image` and `raw`."""
    if isinstance(image, Frame):
        data, raw = image.data, image.raw
    elif hasattr(image, "dtype"):
        raise _bad_layout(
            'An array must say its channel order: give lintel.Frame(array, "bgr") for OpenCV\'s, '
            'or "rgb". If it holds an encoded file, give array.tobytes().'
        )
    else:
        data, raw = file_bytes(image), None
    if len(data) > MAX_IMAGE_BYTES:
        raise InvalidArgumentError("IMAGE_TOO_LARGE", "The image is over 32 MiB. Scale it down.")
    return {"image": data, "raw": raw}


def _size_of(array: Array, pixel_format: str) -> tuple[int, int]:
    if (kind := str(getattr(array, "dtype", type(array).__name__))) != "uint8":
        raise _bad_layout(f"A frame is an array of uint8, not {kind}.")
    shape = (*array.shape, 1) if len(array.shape) == 2 else array.shape
    channels, planar = _CHANNELS[pixel_format], pixel_format in _PLANAR
    if len(shape) != 3 or shape[2] != channels or (planar and shape[0] % 3):
        wanted = "height * 3 / 2, width" if planar else f"height, width, {channels}"
        raise _bad_layout(
            f"A {pixel_format} array has the shape ({wanted}), not {array.shape}. "
            "To drop a fourth channel, give array[:, :, :3]."
        )
    return shape[1], shape[0] * 2 // 3 if planar else shape[0]


def _bad_layout(message: str) -> InvalidArgumentError:
    return InvalidArgumentError("IMAGE_LAYOUT_INVALID", message)
