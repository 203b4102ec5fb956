import numpy as np
import PIL.Image
import pytest

from bot.core.errors import UserError
from bot.vision.images import encode_png, load_image, resize, save_image, to_rgb

NOISE = np.random.default_rng(0).integers(0, 256, (20, 30, 4), np.uint8)


def test_png_keeps_every_colour_of_a_view(tmp_path):
    path = tmp_path / "écran 1.PNG"
    save_image(path, NOISE[2:9, 3:20])
    assert np.array_equal(load_image(path)[..., :3], NOISE[2:9, 3:20, :3])


def test_jpeg_keeps_the_channel_order(tmp_path):
    save_image(tmp_path / "a.jpg", np.full((8, 8, 4), (200, 100, 0, 0), np.uint8))
    assert (tmp_path / "a.jpg").read_bytes().startswith(b"\xff\xd8")
    assert to_rgb(load_image(tmp_path / "a.jpg"))[0, 0].tolist() == pytest.approx([0, 100, 200], abs=3)


@pytest.mark.parametrize(
    ("mode", "color", "name"),
    [
        ("L", 51, "a.png"),
        ("LA", (51, 0), "a.png"),
        ("I;16", 51 * 257, "a.png"),
        ("P", (51, 51, 51), "a.png"),
        ("RGBA", (51, 51, 51, 0), "a.png"),
        ("RGB", (51, 51, 51), "a.bmp"),
        ("RGB", (51, 51, 51), "a.webp"),
    ],
)
def test_any_depth_loads(tmp_path, mode, color, name):
    PIL.Image.new(mode, (3, 2), color).save(tmp_path / name)
    image = load_image(tmp_path / name)
    assert image.shape == (2, 3, 4) and image.dtype == np.uint8 and (image[..., :3] == 51).all()


@pytest.mark.parametrize(
    "content", [None, b"", b"words", encode_png(NOISE)[:300]], ids=["missing", "empty", "text", "cut"]
)
def test_a_bad_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(UserError, match=r"bad\.png"):
        load_image(tmp_path / "bad.png")


def test_a_huge_image_is_refused(tmp_path):
    PIL.Image.new("1", (7000, 7000)).save(tmp_path / "huge.png")
    with pytest.raises(UserError, match="limit"):
        load_image(tmp_path / "huge.png")


@pytest.mark.parametrize("size", [(15, 10), (30, 20), (45, 8)])
def test_resize(size):
    assert resize(NOISE, size).shape == (size[1], size[0], 4)
