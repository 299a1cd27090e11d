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


def test_columns_follow_their_curves_and_points():
    curves = ac.as_curves([[(0, 0), (1, 0)], [(0, 5), (3, 9), (4, 9)], [(7, 7), (8, 8)]])
    curves = curves.with_columns(votes=[3, 8, 5], name=["a", "b", "c"], times=np.arange(7.0))
    joined = ac.concatenate([curves[[2]], curves[:2]])
    assert joined.votes.tolist() == [5, 3, 8] and joined.name.tolist() == ["c", "a", "b"]
    assert joined.times.tolist() == [5, 6, 0, 1, 2, 3, 4] and "votes" in dir(joined)
    assert curves.with_columns(times=[1, 2, 3], votes=None).point_columns == {}
    assert not hasattr(curves.with_columns(votes=None), "votes") and hasattr(curves, "votes")
    corners = ac.breakings([(0, 0), (50, 0), (50, 50), (0, 50)], delta=2)
    assert corners.with_columns(rank=[4, 9])[::-1].rank.tolist() == [9, 4]
    with pytest.raises(ValueError, match="only some of the results have votes"):
        ac.concatenate([curves, curves.with_columns(votes=None)])
    with pytest.raises(TypeError, match="same type"):
        ac.concatenate([curves, corners])


def test_values_per_point_are_interpolated_along_arcs():
    half = ac.Curves([(0, 0), (2, 0)], [0, 2], bulges=[1, 0]).with_columns(widths=[1.0, 3.0])
    chords = half.polylines()
    np.testing.assert_allclose(chords.widths, np.linspace(1, 3, len(chords.points)))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"lengths": [1]}, "cannot name"),
        ({"points": [1]}, "cannot name"),
        ({"a b": [1]}, "cannot name"),
        ({"votes": [1, 2, 3]}, "each of 1 curves or of 2 points"),
        ({"votes": 1}, "each of 1 curves"),
        ({"votes": [{}]}, "numbers, booleans or text"),
    ],
)
def test_wrong_columns_are_explained(columns, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        ac.as_curves([(0, 0), (1, 1)]).with_columns(**columns)


def test_a_result_never_aliases_the_callers_arrays():
    points, offsets, votes, times = np.ones((3, 2)), np.array([0, 3]), np.ones(1), np.ones(3)
    made = ac.Curves(points, offsets, votes=votes, point_columns={"times": times})
    for curves in (made, ac.as_curves(points).with_columns(votes=votes, times=times)):
        for name, given in {
            "points": points,
            "offsets": offsets,
            "votes": votes,
            "times": times,
        }.items():
            assert not np.shares_memory(getattr(curves, name), given)


def test_curves_can_be_in_pixels_without_an_image():
    side = np.column_stack([np.linspace(0, 60, 601), np.zeros(601)])
    assert not ac.as_curves(side).in_pixels
    good = ac.good_continuations(ac.as_curves(side, in_pixels=True))
    assert good.in_pixels and good.image_shape is None and good.parameters["delta"] == 2
