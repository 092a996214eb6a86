"""A downloaded animal comes in upright and nose first, and plays one clean cycle of the right clip."""

import bpy
import numpy as np
import pytest
import zoo
from baked_scenes import add_flock, level_flight, module, write
from hypothesis import given, settings
from hypothesis import strategies as st
from zoo import ANIMALS, cycle, flapping, resting, take

LONG = pytest.mark.long
FORMS = ["rig", "parts", "keys"]
FRAMES = 1 + np.arange(48) / 2
BEAT = cycle(flapping(), 12)
IDLE = cycle(resting, 40)
LANDING = cycle(lambda turns: flapping(0, 1, 1.3 * turns)(0), 30)


def baked(model, movement="flyer", **look):
    """Its pieces over a second."""
    flock = add_flock(1, species="fish" if movement == "swimmer" else "goose")
    flock.flock.settings.body = movement
    for name, value in {"source": "OBJECT", "object": model, "gliding": 0, **look}.items():
        setattr(flock.flock.look, name, value)
    write(level_flight(1, 25, speed=1), "KEYFRAMES")
    return zoo.pieces_on(FRAMES, flock.flock.bake.collection.objects[0])


def between(pieces, start, end):
    return pieces[end].mean(axis=1) - pieces[start].mean(axis=1)


def assert_beats_cleanly(pieces):
    """As BEAT does, at a goose's rate."""
    for name, side in (("Left", 1), ("Right", -1)):
        x, y, z = (pieces[name][:, 8:].mean(axis=1) - pieces[name][:, :8].mean(axis=1)).T
        angles = np.arctan2(z, side * x)
        assert np.ptp(angles) == pytest.approx(1.4, abs=0.1) and np.abs(y / x).max() < 0.3
        assert np.count_nonzero(np.diff(angles > 0)) in (6, 7, 8)
        assert np.mean(np.abs(np.diff(angles)) < 0.02) < 0.1
    x, y, z = between(pieces, "Rear", "Body").T
    assert np.abs([x / y, z / y]).max() < 0.15 and (y < 0).all()


@pytest.mark.parametrize(
    ("name", "suffix"),
    [(name, None) for name in ANIMALS]
    + [pytest.param(name, suffix, marks=LONG) for name in ANIMALS for suffix in ("glb", "fbx")],
)
def test_an_animal_is_upright_and_nose_first(name, suffix, tmp_path):
    (movement, pieces, motion), number = ANIMALS[name], list(ANIMALS).index(name) + (suffix == "fbx")
    bpy.context.scene.frame_end = 30
    model = zoo.build(pieces, {"Take 001": cycle(motion, 12)}, FORMS[number % 3])
    # A stork's neck is as long and thin as its legs, so only the way that files usually face tells them apart.
    model.rotation_euler.z, model.scale = (name != "stork") * np.radians([180, 90, 37, 0][number % 4]), [0.01] * 3
    pieces = baked(zoo.through(suffix, tmp_path) if suffix else model, movement)
    back, nose = (between(pieces, "Body", end).mean(axis=0) for end in ("Back", "Front"))
    assert abs(back[0]) < 0.15 * back[2] and abs(nose[0]) < -0.15 * nose[1]


def test_a_fish_that_lies_on_its_side_is_stood_up():
    _, pieces, motion = ANIMALS["shark"]
    model = zoo.build(pieces, {"Swim": cycle(motion)})
    model.rotation_euler.y = np.pi / 2
    x, _, z = between(baked(model, "swimmer"), "Body", "Back").mean(axis=0)
    assert abs(x) < 0.1 * z


def test_an_eel_bends_to_both_sides():
    _, pieces, motion = ANIMALS["eel"]
    x, _, z = between(baked(zoo.build(pieces, {"Swim": cycle(motion, turns=3)}), "swimmer"), "Body", "Rear").T
    assert x.max() == pytest.approx(-x.min(), rel=0.2) and np.ptp(z) < 0.05 * np.ptp(x)


TAKES = {
    "still at both ends": [BEAT[0]] * 30 + BEAT + [BEAT[-1]] * 200,
    "two and a half beats": cycle(flapping(), 12, 2.5),
    "twenty quick beats": cycle(flapping(), 8.5, 20),
    "idle, beats and a landing": take(IDLE, cycle(flapping(), 12, 4), LANDING),
    "one beat between idles": take(IDLE, BEAT, IDLE),
    "faint beats before full ones": take(cycle(flapping(0.1), 6, 8), cycle(flapping(), 12, 3)),
}


@pytest.mark.parametrize("name", TAKES)
def test_the_wingbeat_is_found_in_a_take(name):
    assert_beats_cleanly(baked(zoo.build(zoo.flyer(), {"Take 001": TAKES[name]})))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.floats(5, 40), st.floats(2, 6), st.floats(0, 60), st.floats(0, 60), st.floats(0, 1))
def test_a_cycle_has_the_period_of_the_motion_whatever_surrounds_it(period, beats, lead_in, tail, phase):
    points = np.random.default_rng(0).random((20, 3))

    def shapes(frames):
        turns = np.clip((frames - lead_in) / period, 0, beats) + phase
        return points + np.sin(zoo.TAU * turns[:, None, None] + points[:, :1]) * (0, 0, 0.3) * points[:, 1:2] ** 2

    found = module("blender.creatures.rhythm").cycles_between(shapes, 0, lead_in + beats * period + tail)[0]
    assert found.end - found.start == pytest.approx(period, rel=0.03)
    assert lead_in - 0.1 * period <= found.start and found.end <= lead_in + (beats + 0.1) * period


WAYS = {
    "a circle": lambda t: {"Way": (9 * np.cos(zoo.TAU * t), 9 * np.sin(zoo.TAU * t), 0), "Body": (0, 0, zoo.TAU * t)},
    "a banked curve": lambda t: {"Way": (5 * t * t, -9 * t, t), "Body": (0, 0.5 * t * (1 - t), 1.5 * t * t)},
    "a loop": lambda t: {"Way": (0, np.sin(zoo.TAU * t), np.cos(zoo.TAU * t)), "Body": (zoo.TAU * t, 0, 0)},
    "a slalom": lambda t: {"Way": (np.sin(zoo.TAU * t), -9 * t, 0), "Body": (0, 0, 0.5 * np.sin(zoo.TAU * t))},
}


@pytest.mark.parametrize(
    ("form", "beats"), [("rig", 1), pytest.param("parts", 4, marks=LONG), pytest.param("keys", 2, marks=LONG)]
)
@pytest.mark.parametrize("way", WAYS)
def test_root_motion_is_taken_out(way, form, beats):
    clip = [pose | WAYS[way](at / 24 / beats) for at, pose in enumerate(cycle(flapping(), 24, beats))]
    pieces = baked(zoo.build(zoo.flyer(), {"Fly": clip}, form))
    assert_beats_cleanly(pieces)
    assert np.abs(pieces["Body"].mean(axis=1)).max() < 0.15


@pytest.mark.parametrize("names", [("Death", "Idle", "Fly_Start", "Fly"), ("A", "B", "C", "D")])
@pytest.mark.parametrize(
    ("form", "suffix"),
    [("parts", None), ("rig", "fbx"), *(pytest.param(form, "glb", marks=LONG) for form in ("parts", "keys"))],
)
def test_every_part_plays_the_flight_of_a_file_with_many_clips(form, suffix, names, tmp_path):
    clips = [LANDING, cycle(resting, 12), cycle(flapping(0.2), 12), BEAT]
    model = zoo.build(zoo.flyer(), dict(zip(names, clips, strict=True)), form)
    bpy.context.scene.frame_set(4)
    pieces = baked(zoo.through(suffix, tmp_path) if suffix else model)
    assert_beats_cleanly(pieces)
    assert np.abs(between(pieces, "Body", "Front")[:, 0]).max() < 0.01


def test_parts_play_the_takes_that_an_fbx_import_left_unassigned():
    model = zoo.build(zoo.flyer(), {"Idle": cycle(resting, 6), "Fly": BEAT}, "parts")
    for part in (obj for obj in bpy.data.objects if obj.animation_data):
        for track in list(part.animation_data.nla_tracks):
            action = track.strips[0].action
            action.name, action.use_fake_user = f"{part.name}|{track.name}|BaseLayer", True
            part.animation_data.nla_tracks.remove(track)
    assert_beats_cleanly(baked(model))


@pytest.mark.parametrize("folding", [(0, 1.2), (1.2, 1.2), (1.2, 0)])
def test_a_part_starts_from_rest_whichever_clip_it_shows(folding):
    model = zoo.build(zoo.flyer(), {"Fly": BEAT}, "parts")
    for wing in (bpy.data.objects["Left"], bpy.data.objects["Right"]):
        for _, curves in module("blender.versions").curves_by_slot(wing.animation_data.action):
            curves.remove(curves.find("rotation_euler", index=2))
        wing.animation_data.action = None
        for frame, wing.rotation_euler.z in zip((1, 9), folding, strict=True):
            wing.keyframe_insert("rotation_euler", index=2, frame=frame)
        wing.animation_data.action.name = f"Sit {wing.name}"
    bpy.context.scene.frame_set(5)
    assert_beats_cleanly(baked(model))


def test_the_artist_gives_clips_their_frames():
    frames = take(IDLE, cycle(flapping(1.2), 8, 3), cycle(flapping(), 12, 2))
    model = zoo.build(zoo.flyer(), {"Take 001": frames})
    assert_beats_cleanly(baked(model, flap_frames=(len(frames) - 24, len(frames)), sit_frames=(1, 41)))
    flock, flight = bpy.data.objects["Geese"], level_flight(1, 25, speed=0)
    flight.state[:] = module("flight.arrays").Activity.PERCHED
    write(flight, "KEYFRAMES")
    pieces = zoo.pieces_on(FRAMES, flock.flock.bake.collection.objects[0])
    assert np.ptp(between(pieces, "Body", "Front")[:, 0]) > 0.03 > np.ptp(pieces["Left"][..., 2], axis=0).max()
    flock.flock.look.sit_frames = (41, 1)
    with pytest.raises(RuntimeError, match="Stand Frames end on 1, before they start on 41"):
        bpy.ops.flock.update_look()


@pytest.mark.parametrize("form", FORMS)
def test_a_model_in_tweak_mode_plays_and_stays_in_it(form):
    model = zoo.build(zoo.flyer(), {"Fly": BEAT, "Idle": cycle(resting, 6)}, form)
    animations = [block.animation_data for block in (*bpy.data.objects, *bpy.data.shape_keys) if block.animation_data]
    for animation in animations:
        track = animation.nla_tracks.active = animation.nla_tracks[-1]
        track.select = track.strips[0].select = animation.use_tweak_mode = True
    before = [animation.action for animation in animations]
    assert_beats_cleanly(baked(model))
    assert [animation.action for animation in animations if animation.use_tweak_mode] == before
