"""Outlines that are open only at sharp corners come out closed."""

import numpy as np
import pytest
from skimage.draw import polygon2mask

import acontrario as ac
from acontrario.detectors.smooth_contours.closing import close_corners
from acontrario.detectors.smooth_contours.plane import Settings, detect_in_plane

TRIANGLE = [(35, 90), (60, 88), (45, 10)]
V = [(15, 10), (30, 10), (50, 70), (70, 10), (85, 10), (56, 90), (44, 90)]
STAR = [
    (50 + r * np.cos(k * np.pi / 5), 50 + r * np.sin(k * np.pi / 5))
    for k, r in enumerate([45, 14] * 5)
]


def drawn(vertices):
    fine = polygon2mask((800, 800), 8 * np.array(vertices)[:, ::-1])
    return np.rint(40 + 180 * fine.reshape(100, 8, 100, 8).mean(axis=(1, 3)))


def unclosed(image):
    contours, _ = detect_in_plane(image, image.size, Settings(0.0, 1.2, 0b111111, "fast", 1))
    return contours.with_columns(scales=[1] * len(contours), channels=[0] * len(contours))


@pytest.mark.parametrize("vertices", [TRIANGLE, V, STAR])
def test_a_shape_with_sharp_tips_is_closed(vertices):
    x, y = np.transpose(vertices)
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    before = [unclosed(drawn(np.add(vertices, shift))) for shift in np.arange(0, 1, 0.125)]
    assert not all(pieces.closed.all() for pieces in before)
    for pieces in before:
        outline = close_corners(pieces)
        assert outline.areas == pytest.approx([area], rel=0.03)
        assert outline.log_nfa[0] == pieces.log_nfa.min()


def test_two_squares_that_share_a_corner_are_closed():
    image = np.zeros((100, 100))
    image[20:50, 20:50] = image[50:80, 50:80] = 255
    assert not unclosed(image).closed.all()
    assert close_corners(unclosed(image)).areas == pytest.approx([900, 900], rel=0.01)


def test_a_thin_line_across_the_image_stays_two_edges():
    image = np.zeros((100, 100))
    image[:, 50:52] = 100
    assert close_corners(unclosed(image)).closed.tolist() == [False, False]


def test_closing_keeps_every_point_and_arc():
    pieces = unclosed(ac.lab.load_image("text"))
    closed = close_corners(pieces)
    assert len(closed) < len(pieces) and closed.closed.sum() > pieces.closed.sum()
    np.testing.assert_array_equal(*(np.unique(each.points, axis=0) for each in (pieces, closed)))
    assert len(closed.arcs) == len(pieces.arcs)
    for end, index in (("start", "first"), ("end", "last")):
        curves = closed.arcs["curve"]
        rows = (
            closed.offsets[curves]
            + closed.arcs[index] % (closed.point_counts - closed.closed)[curves]
        )
        np.testing.assert_array_equal(closed.points[rows], closed.arcs[end])
