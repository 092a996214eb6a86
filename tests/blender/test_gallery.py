import importlib

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from examples import stage
from examples.stage import camera
from examples.video import render_video
from tests.blender.scenes import add_flock, add_goal, warnings
from tests.measures import norm

pytestmark = pytest.mark.long


def built(name, count, frames):
    importlib.import_module(f"examples.{name}").build(count, frames)
    assert warnings() == []
    flock = max((obj for obj in bpy.data.objects if obj.flock.role == "FLOCK"), key=lambda obj: obj.flock.bake.count)
    if flock.flock.bake.method == "INSTANCES":
        # Boids with exact wings are one mesh, in which none can be told apart.
        flock.flock.look.exact_wings = 0
        bpy.ops.flock.update_look()
    return flock


def share_in_view(flock, frame, beyond=-np.inf):
    scene, boids = bpy.context.scene, camera.boids_on(flock, frame)
    places = [world_to_camera_view(scene, scene.camera, Vector(boid)) for boid in boids if boid[1] > beyond]
    return np.mean([0 < x < 1 and 0 < y < 1 and depth > 0 for x, y, depth in places])


@pytest.mark.parametrize(
    ("name", "count", "least"),
    [("murmuration", 60, 0.9), ("million", 60, 0.9), ("night_street", 60, 0.6), ("cave", 60, 0.9), ("geese", 9, 0.85)],
)
def test_the_flock_is_in_the_picture(name, count, least, monkeypatch):
    monkeypatch.setattr(f"examples.{name}.PREROLL", 3 if name == "cave" else 1, raising=False)
    flock = built(name, count, 17)
    # Bats are born behind the cave's camera, and count once they are out of its mouth.
    assert min(share_in_view(flock, frame, 0 if name == "cave" else -np.inf) for frame in (1, 12, 17)) >= least


def test_the_pigeons_walk_and_peck_until_a_passer_by_puts_them_up_in_view():
    pigeons = built("square", 80, 160)
    before, feeding, *later, flown = (camera.boids_on(pigeons, frame) for frame in (20, 60, *range(80, 161, 4)))
    assert (feeding[:, 2] < 0.2).mean() > 0.95 and (norm(feeding[:, None] - before).min(axis=1) > 0.15).mean() > 0.25
    # Halfway through the take-off, those who are still down are on the side away from the passer-by.
    still_down = next(down for boids in later if len(down := boids[boids[:, 2] < 0.2]) < 0.6 * len(feeding))
    assert len(still_down) > 0.2 * len(feeding) and still_down[:, 0].mean() < feeding[:, 0].mean() - 1
    assert np.median(flown[:, 2]) > 4 and min(share_in_view(pigeons, frame) for frame in (30, 160)) > 0.6


def test_the_starlings_spell_the_title_as_the_camera_sees_it():
    starlings = built("title", 40, 92)
    (text,) = (obj for obj in bpy.data.objects if obj.flock.role == "FORMATION")
    frame = (text.flock.formation.frame_start + text.flock.formation.frame_end) // 2
    boids, eye = camera.boids_on(starlings, frame), np.array(bpy.context.scene.camera.location)
    mesh = text.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    corners = [text.matrix_world @ vertex.co for vertex in mesh.vertices]
    letters = BVHTree.FromPolygons(corners, [polygon.vertices for polygon in mesh.polygons])
    on_page = eye + (boids - eye) * (text.location.y - eye[1]) / (boids[:, 1:2] - eye[1])
    assert np.percentile([letters.find_nearest(place)[3] for place in on_page], 90) < 0.5
    assert np.ptp(on_page[:, 0]) > 0.9 * text.dimensions.x
    assert text.hide_render and share_in_view(starlings, frame) == 1


def test_the_pigeons_fly_through_the_seam_of_their_loop_in_view():
    pigeons = built("belfry", 5, 144)
    before, last, first, second = (camera.boids_on(pigeons, frame) for frame in (143, 144, 1, 2))
    strides = np.diff([before, last, first, second], axis=0)
    assert norm(strides).min() > 0.3 and norm(np.diff(strides, axis=0)).max() < 0.1
    assert min(share_in_view(pigeons, frame) for frame in (1, 48, 96)) == 1


def test_a_camera_follows_a_flock_that_passes_behind_it_and_films_it(tmp_path):
    scene = stage.start_empty(96, samples=1, denoise=False)
    flock, emitter = add_flock(frames=96)
    flock.location, emitter.flock.emitter.direction = (-15, -25, 0), (1, 0, 0)
    add_goal((100, -25, 2))
    bpy.ops.flock.bake()
    camera.follow(flock, (0, 0, 1), lenses=(30, 60), horizon=0.3)
    assert min(share_in_view(flock, frame) for frame in range(1, 97, 5)) == 1

    scene.frame_end = 3
    render_video(tmp_path / "shot.mp4", 65)
    clip = bpy.data.movieclips.load(str(tmp_path / "shot.mp4"))
    assert (*clip.size, clip.frame_duration) == (64, 36, 3)
