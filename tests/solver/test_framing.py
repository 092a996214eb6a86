"""Staying in a camera's view."""

import numpy as np
import pytest

from tests import measures
from tests.sets import emitter, flock, fly, shot, stored

NORTH, EAST_OF_NORTH = [1, 1, 0, 0], [0.9063, 0.9063, -0.4226, -0.4226]  # 50° apart


def in_picture(flight, camera):
    """Each boid's place across the picture, from -1 to 1, and whether the camera sees it."""
    frames = measures.frames_of(flight)
    undo = measures.direction(measures.keyed_at(camera["rotation"], frames)) * [1, -1, -1, -1]
    local = measures.turned(undo[:, None], flight.positions - measures.keyed_at(camera["location"], frames)[:, None])
    depth = -local[..., 2]
    x, y = np.moveaxis(local[..., :2], -1, 0) / (depth * np.tan(np.radians(camera["fov"]) / 2))
    return x, (np.abs(x) <= 1) & (np.abs(y) * camera["aspect"] <= 1) & (camera["near"] < depth) & (
        depth < camera["far"]
    )


@pytest.mark.long
def test_a_murmuration_stays_in_the_picture_and_uses_its_width():
    data = stored("in_frame")
    flight = fly(data)
    x, is_seen = in_picture(flight, data["volumes"][0])
    assert is_seen.mean(axis=1).min() >= 0.97 and np.ptp(np.percentile(x, [2, 98])) / 2 >= 0.45
    measures.assert_flies_like_an_animal(flight, 11, 0.2)


@pytest.mark.parametrize(("species", "distance"), [("bat", 35), ("pigeon", 80)])
@pytest.mark.parametrize("move", ["pan", "track"])
def test_a_flock_keeps_up_with_a_camera_that_moves(species, distance, move):
    camera = {"shape": "camera", "location": [0, -distance, 5], "rotation": NORTH, "fov": 50, "aspect": 1.778}
    camera |= {"near": 0.6 * distance, "far": 1.5 * distance}
    if move == "pan":
        camera["rotation"] = {"48": NORTH, "288": EAST_OF_NORTH}
    else:
        camera["location"] = {"48": [0, -distance, 5], "288": [distance, -distance, 5]}
    flight = fly(shot(flock(emitter(60, size=[6, 6, 3]), species=species), frames=300, volumes=[camera]))
    assert in_picture(flight, camera)[1].mean(axis=1).min() >= 0.95
