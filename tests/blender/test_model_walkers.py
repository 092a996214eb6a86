"""A walker stands on the ground, with its feet planted, and plays the clip that suits its speed."""

import bpy
import numpy as np
import pytest
import zoo
from baked_scenes import add_flock, circling_flight, level_flight, look_down, seen, write
from zoo import cycle, looking, stepping, take

IDLE, WALK, RUN = cycle(looking, 24), cycle(stepping(0.3), 24), cycle(stepping(0.6, tail=1.5), 12)
FILES = {
    "named": {"Survey": IDLE, "Run": RUN, "Walk_Back": WALK[::-1], "Walk": WALK},
    "unnamed": {"A": IDLE, "B": RUN, "C": WALK},
    "one take": {"Take 001": take(IDLE + IDLE[1:], RUN + RUN[1:], WALK + WALK[1:])},
}
PIECES = list(zoo.walker())
RADIUS = 1.0


def herd(clips, form="rig"):
    flock = add_flock(1, species="goose")
    flock.flock.settings.body, flock.flock.settings.radius = "walker", RADIUS
    if clips:
        flock.flock.look.source, flock.flock.look.object = "OBJECT", zoo.build(zoo.walker(), clips, form)
        flock.flock.look.object.location.x = 500
    return flock


def journey(size=1.0):
    """It walks until frame 40, runs until 70, and then stands."""
    flight = level_flight(1, 100, speed=0)
    flight.positions[:, 0, 1] = -np.cumsum(np.repeat([1.0, 4.0, 0.0], [40, 30, 30])) / 24
    flight.positions[..., 2], flight.size[:] = RADIUS, size
    return flight


def shown(frames):
    """Each piece in the world."""
    shapes = np.array([seen(frame)[0].vertices for frame in frames])
    return dict(zip(PIECES, np.split(shapes, len(PIECES), axis=1), strict=True))


def doing(pieces):
    head, tail, leg = ((pieces[name] - pieces["Body"]).mean(axis=1) for name in ("Front", "Rear", "LegA"))
    if np.ptp(leg[:, 1]) < 0.01:
        return "looks about" if np.ptp(head[:, 0]) > 0.1 else "stands"
    return "runs" if tail[:, 2].mean() > 0 else "walks"


@pytest.mark.parametrize("method", ["KEYFRAMES", pytest.param("INSTANCES", marks=pytest.mark.long)])
@pytest.mark.parametrize("file", FILES)
def test_it_walks_runs_and_stands_as_its_speed_asks(file, method):
    herd(FILES[file])
    write(journey(), method)
    spans = (range(1, 38, 3), range(46, 68, 3), range(76, 100, 3))
    assert [doing(shown(frames)) for frames in spans] == ["walks", "runs", "looks about"]


@pytest.mark.parametrize(("method", "size"), [("KEYFRAMES", 0.8), ("INSTANCES", 1.2)])
def test_its_feet_are_on_the_ground_and_do_not_slide(method, size):
    herd(FILES["named"])
    look_down((0, 0, 10), 20)
    write(journey(size), method)
    for frames, speed in ((range(1, 38), 1), (range(46, 68), 4)):
        pieces = shown(frames)
        feet = np.array([pieces[leg][:, 8:].mean(axis=1) for leg in zoo.LEGS])
        assert abs(np.median(feet[..., 2].min(axis=0))) < 0.05
        assert np.median(np.abs(np.diff(feet[..., 1])).min(axis=0)) < 0.15 * speed / 24
    standing = np.concatenate(list(shown([90]).values()), axis=1)[0]
    assert abs(standing[:, 2].min()) < 0.01 and np.ptp(standing[:, 1]) == pytest.approx(2 * RADIUS * size, rel=0.05)


def test_a_clip_picked_as_the_flap_serves_every_speed():
    look = herd(FILES["named"]).flock.look
    look.flap_clip = bpy.data.actions["Walk"]
    write(journey(), "KEYFRAMES")
    assert doing(shown(range(46, 68, 3))) == "walks"


def test_its_stride_goes_on_across_the_seam_of_a_loop():
    herd(FILES["named"])
    bpy.context.scene.flock.loop = True
    write(circling_flight(1, 130), "KEYFRAMES")
    shapes = np.array([seen(frame)[0].shape for frame in np.arange(115, 135, 0.5)])
    steps = np.abs(np.diff(shapes, axis=0)).max(axis=(1, 2))
    assert steps.max() < 2 * np.median(steps)


def test_a_lock_keeps_every_step():
    flock = herd(FILES["named"])
    flock.flock.settings.speed, settings = 1.2, bpy.context.scene.flock
    bpy.ops.flock.bake()
    before = shown(range(1, 9))
    settings.use_lock, settings.lock_frame, flock.flock.settings.speed = True, 8, 3
    bpy.ops.flock.bake()
    np.testing.assert_equal(shown(range(1, 9)), before)


def test_a_built_in_creature_walks_on_its_feet():
    herd(None)
    write(journey(), "KEYFRAMES")
    shapes = np.array([seen(frame)[0].vertices for frame in (10, 50, 90)])
    assert np.abs(shapes[..., 2].min(axis=1)).max() < 0.03 and np.ptp(shapes[..., 0]) < RADIUS


@pytest.mark.long
@pytest.mark.parametrize("suffix", ["glb", "usdc"])
def test_an_export_walks_and_runs_as_the_bake_does(suffix, tmp_path):
    herd(FILES["named"])
    bpy.context.scene.frame_end = 100
    write(journey(1.1), "KEYFRAMES")

    def bounds():
        shapes = [seen(frame)[0].vertices for frame in (10, 20, 55, 60)]
        return [(shape.min(axis=0), shape.max(axis=0)) for shape in shapes]

    baked, path = bounds(), str(tmp_path / f"herd.{suffix}")
    bpy.ops.flock.export(filepath=path, start_at_zero=False)
    bpy.ops.wm.read_homefile(use_empty=True)
    (bpy.ops.import_scene.gltf if suffix == "glb" else bpy.ops.wm.usd_import)(filepath=path)
    np.testing.assert_allclose(bounds(), baked, atol=0.03 if suffix == "glb" else 0.15)
