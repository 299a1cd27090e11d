import subprocess
import sys

import cv2
import matplotlib.pyplot as plt
import numpy as np
import pytest

import acontrario as ac


def test_selection_keeps_all_that_belongs_to_the_curves(camera):
    contours = ac.smooth_contours(camera, scales=2)
    for index in (slice(5, None, -2), [3, -1, 3], contours.lengths > 50, []):
        chosen, part = np.arange(len(contours))[index], contours[index]
        assert len(part) == len(chosen) and part.parameters == contours.parameters
        for name, column in contours.columns.items():
            np.testing.assert_array_equal(getattr(part, name), column[chosen])
        for new, old in enumerate(chosen):
            np.testing.assert_array_equal(part[new], contours[old])
            ours, theirs = (
                part.arcs[part.arcs["curve"] == new],
                contours.arcs[contours.arcs["curve"] == old],
            )
            np.testing.assert_array_equal(ours["u"], theirs["u"])


def test_wrong_indices():
    curves = ac.as_curves([[(0, 0), (1, 1)]] * 3)
    for index in (3, -4, [0, 3], np.array([True, False])):
        with pytest.raises(IndexError):
            curves[index]
    for index in (0.5, "a", [[0]]):
        with pytest.raises(TypeError, match="index must be"):
            curves[index]


def test_measures_and_absent_values():
    triangle = np.array([(0, 0), (3, 0), (3, 4), (0, 0)]) + 1e9
    curves = ac.as_curves([triangle, triangle[::-1], triangle[:3], triangle[:1], []])
    assert curves.closed.tolist() == [True, True, False, False, False]
    np.testing.assert_array_equal(curves.lengths, [12, 12, 7, 0, 0])
    np.testing.assert_array_equal(curves.areas, [6, 6, np.nan, np.nan, np.nan])
    assert curves.log_nfa is None and curves.image_shape is None


def test_opencv_contours_are_curves():
    mask = np.pad(np.ones((40, 60), np.uint8), 5)
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    for given in (contours, contours[0]):
        assert ac.as_curves(given).lengths.tolist() == [2 * (39 + 59) - 1]


def test_rasterize_joins_and_clips():
    edges = ac.as_curves(
        [[(-1e12, 2), (1e12, 2)], [(0, 0), (4, 4)], [(7, 0)], [(np.nan, 0), (50, 50)]]
    )
    expected = np.eye(5, 8, dtype=bool)
    expected[2], expected[0, 7] = True, True
    np.testing.assert_array_equal(edges.rasterize((5, 8)), expected)
    with pytest.raises(ValueError, match="shape must be"):
        edges.rasterize()


def test_plot_lies_on_imshow(disk):
    _, (bare, shown) = plt.subplots(1, 2)
    shown.imshow(disk)
    contours = ac.smooth_contours(disk)
    for ax in (bare, shown):
        contours.plot(ax, c="red", lw=2)
        assert ax.axis() == (-0.5, 127.5, 127.5, -0.5)
        np.testing.assert_array_equal(ax.lines[0].get_xydata(), contours.points)
    plt.close()


def test_detecting_loads_no_heavy_library():
    program = (
        "import sys, numpy, acontrario as ac; image = numpy.eye(30);"
        "ac.smooth_contours(image); ac.breakings(ac.level_lines(image));"
        "print({'matplotlib', 'IPython', 'ipywidgets', 'cv2', 'skimage'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
