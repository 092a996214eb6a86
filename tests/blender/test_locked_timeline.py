"""Whatever the timeline shows up to the locked frame stays, however the artist got there."""

import os
import random

import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, baked, go_to, module, positions, seen
from libraries import baked_library, drawn_on
from scenes import delete, key, make_obstacles, select, warnings
from takes import lock, reopen

SEEDS = range(int(os.environ.get("FLOCK_EDITING_SEEDS", 4)))
FRAMES, STEPS = 30, 22
both = pytest.mark.parametrize("method", METHODS)


def shown_until(frame):
    return [drawn_on(at) for at in (1, 2.5, frame // 2, frame - 1, frame)]


def assert_same(now, then):
    for a, b in zip(now, then, strict=True):
        np.testing.assert_allclose(a, b, atol=2e-4)


def followers_object():
    return next((obj for obj in bpy.context.scene.objects if obj.name.endswith("Followers")), None)


class Artist:
    """An edit of the artist's own shows at once, on any frame. Nothing that Flock does afterwards may add to it."""

    OWN_EDITS = {"retime": 2, "followers": 2, "delete": 2, "move_keys": 2, "raise_boid": 1, "blink": 1, "hide": 1}
    FLOCKS_WORK = {"lock": 3, "unlock": 1, "bake": 6, "update_look": 2, "hero": 1, "reopen": 1, "loop": 1, "longer": 1}

    def __init__(self, seed, folder):
        self.random, self.folder, self.method = random.Random(seed), folder, METHODS[seed % 4 == 3]
        flock = add_flock(4, FRAMES, "insect" if seed % 2 else self.random.choice(["bat", "starling"]))
        flock.flock.look.wing_speed, flock.flock.settings.followers = 0.7, seed % 3
        bpy.context.scene.flock.loop = seed % 2 == 1  # no bird can close so short a loop
        if self.random.random() < 0.4:
            flock.children[0].flock.emitter.timing, flock.children[0].flock.emitter.frame_end = "STREAM", 12
        bpy.ops.mesh.primitive_plane_add(size=200, location=(0, 0, -1))
        make_obstacles(bpy.context.object)
        self.frame, self.locked = None, None
        self.bake()

    @property
    def flock(self):
        return module("blender.roles").with_role(bpy.context.scene, "FLOCK")[0]

    def step(self, name):
        try:
            getattr(self, name)()
        except RuntimeError as error:
            assert "Traceback" not in str(error)
            assert any(words in str(error) for words in ("cannot hold", "already", "deleted", "cannot fly back"))
        if self.frame and name in (*self.OWN_EDITS, "lock"):
            self.locked = shown_until(self.frame)
        elif self.frame:
            assert_same(shown_until(self.frame), self.locked)

    def keyed_boid(self):
        boids = [obj for obj in baked() if obj["flock_member"].isdigit() and not obj.get("flock_hidden")]
        return self.random.choice(boids) if boids else None

    def retime(self):
        look = self.flock.flock.look
        look.time_scale = self.random.choice([1, 0.6, 1.5])
        look.time_offset = self.random.choice([0, 7, -5, 2.5])

    def followers(self):
        self.flock.flock.settings.followers = self.random.randrange(3)

    def delete(self):
        heroes = module("blender.roles").heroes_of(bpy.context.scene, self.flock)
        if doomed := self.random.choice([self.keyed_boid(), followers_object(), *heroes]):
            bpy.data.objects.remove(doomed)

    def move_keys(self):
        if boid := self.keyed_boid():
            curve = next(curve for curve in module("blender.versions").curves_of(boid) if curve.data_path == "location")
            for point in curve.keyframe_points[self.random.randrange(FRAMES) :][:6]:
                point.co.y += 2
            boid.animation_data.action.update_tag()

    def raise_boid(self):
        if boid := self.keyed_boid():
            boid.delta_location.z += 3

    def blink(self):
        if boid := self.keyed_boid():
            start = self.random.randrange(2, FRAMES)
            key(boid, "hide_viewport", {start - 1: False, start: True, start + 6: False})

    def hide(self):
        bpy.ops.flock.hide_boid(index=self.random.randrange(4))

    def lock(self):
        frame = self.random.randint(4, FRAMES - 4)
        before = shown_until(frame)
        bpy.ops.flock.lock(frame=frame) if self.random.random() < 0.5 else lock(frame)
        self.frame = frame
        assert_same(shown_until(frame), before)

    def unlock(self):
        bpy.context.scene.flock.use_lock, self.frame = False, None

    def bake(self):
        bpy.context.scene.flock.seed += self.random.randrange(2)
        bpy.ops.flock.bake(method=self.method)

    def update_look(self):
        bpy.ops.flock.update_look()

    def hero(self):
        if self.method == "KEYFRAMES" and (boid := self.keyed_boid()):
            bpy.ops.flock.make_hero(index=int(boid["flock_member"]))

    def reopen(self):
        reopen(self.folder)

    def loop(self):
        bpy.context.scene.flock.loop ^= not self.frame
        self.bake()

    def longer(self):
        bpy.context.scene.frame_end += 4 * (not bpy.context.scene.flock.loop)


@pytest.mark.long
@pytest.mark.parametrize("seed", SEEDS)
def test_no_bake_or_update_changes_what_the_locked_frames_show(seed, tmp_path):
    artist, weights = Artist(seed, tmp_path), Artist.OWN_EDITS | Artist.FLOCKS_WORK
    for name in ["lock", *artist.random.choices(list(weights), list(weights.values()), k=STEPS), "bake"]:
        print(name)  # shown if it fails
        artist.step(name)


@pytest.mark.long
@both
@pytest.mark.parametrize(("offset", "followers"), [(30, 0), (0, 2), (-20, 0)])
def test_a_loop_keeps_the_end_that_its_first_frames_show_and_flies_into_it(method, offset, followers):
    flock = add_flock(5, 300)
    bpy.context.scene.flock.loop, flock.flock.settings.followers = True, followers
    bpy.ops.flock.bake(method=method)
    flock.flock.look.time_offset, flock.flock.look.wing_speed = offset, 0.6
    locked, later = shown_until(40), drawn_on(150)
    bpy.ops.flock.lock(frame=40)
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake(method=method)
    assert_same(shown_until(40), locked)
    assert np.abs(drawn_on(150) - later).max() > 0.1
    flock.flock.settings.followers = 0
    places = [positions(frame) for frame in range(220, 335)]
    strides = [
        np.linalg.norm(a[:, None] - b, axis=2).min(axis=1).max() for a, b in zip(places, places[1:], strict=False)
    ]
    assert np.abs(np.diff(strides)).max() < 0.1 and not warnings()  # metres; a jump would be one long stride


@both
def test_followers_are_the_same_take_when_nothing_has_changed(method):
    add_flock(8, 40, "starling").flock.settings.followers = 3
    bpy.ops.mesh.primitive_plane_add(size=200, location=(0, 0, 0.5))
    make_obstacles(bpy.context.object)
    bpy.ops.flock.bake(method=method)
    take = [drawn_on(frame) for frame in (10, 16, 25, 40)]
    bpy.ops.flock.lock(frame=10)
    for again in (bpy.ops.flock.bake, bpy.ops.flock.update_look):
        again()
        assert_same([drawn_on(frame) for frame in (10, 16, 25, 40)], take)


def test_slowing_a_locked_take_unlocks_none_of_it():
    look = add_flock(3, 20).flock.look
    bpy.ops.flock.bake()
    approved = drawn_on(12)
    lock(12)
    look.time_scale = 0.25
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake()
    look.time_scale = 1
    np.testing.assert_array_equal(drawn_on(12), approved)


@pytest.mark.parametrize("cause", ["PERCH", "THREAT"])
def test_a_state_ends_with_its_cause(cause):
    add_flock(3, 50, "pigeon")
    bpy.ops.mesh.primitive_plane_add(size=8)
    bpy.ops.flock.add_direction(kind=cause)
    part = bpy.context.object
    part.flock.perch.start_perched, part.flock.encounter.reach = True, 0
    bpy.ops.flock.bake(method="KEYFRAMES")
    go_to(20)
    assert all(boid["flock_state"] for boid in baked())
    lock(20)
    bpy.data.objects.remove(part)
    bpy.ops.flock.bake(method="KEYFRAMES")
    assert max(np.ptp(boid.shape[:, 0]) for frame in (47, 48, 49) for boid in seen(frame)) > 0.5
    assert not any(boid["flock_state"] for boid in baked())


def shader_ids():
    """Of keyed boids, instances and followers."""
    ids = []
    for obj in filter(module("blender.manifest").is_baked, bpy.context.scene.objects):
        if "flock_id" in obj:
            ids.append(obj["flock_id"])
        elif "flock_id" in obj.data.attributes:
            step = obj.data.attributes.get("flock_id_step")
            ids += [item.value + (step.data[0].value if step else 0) for item in obj.data.attributes["flock_id"].data]
    return ids


@both
def test_no_two_boids_share_a_number_when_flocks_come_and_go(method, tmp_path):
    baked_library(library := tmp_path / "birds.blend", method, 3)
    gone = add_flock(2, 6)
    add_flock(3, 6, "starling").flock.settings.followers = 1
    bpy.ops.flock.bake(method=method)
    for obj in (*gone.children, gone):
        bpy.data.objects.remove(obj)
    lock(3)
    bpy.ops.flock.bake(method=method)
    bpy.ops.wm.append(directory=str(library / "Collection"), filename="Birds")
    locked = drawn_on(1, 3)
    emitter = add_flock(4, 6, "crow").children[0].flock.emitter
    emitter.timing, emitter.frame_start = "BURST", 5
    for _ in range(2):
        bpy.ops.flock.bake(method=method)
        assert len(set(shader_ids())) == len(shader_ids()) == 13
        np.testing.assert_allclose(drawn_on(1, 3), locked, atol=1e-5)


@both
def test_a_deleted_bake_is_refused_in_the_name_of_the_lock(method):
    add_flock(2, 6)
    bpy.ops.flock.bake(method=method)
    lock(3)
    for obj in baked():
        delete(obj)
    with pytest.raises(RuntimeError, match="lock on frame 3 cannot hold: the bake of 'Bats' has been deleted"):
        bpy.ops.flock.bake()


def test_followers_that_were_deleted_come_back_only_when_asked():
    flock = add_flock(2, 6)
    flock.flock.settings.followers = 2
    bpy.ops.flock.bake()
    lock(3)
    select(followers_object())
    bpy.ops.object.delete()
    bpy.ops.flock.bake()
    assert len(seen(3)) == 2 and "Set Followers again" in warnings()[0]
    flock.flock.settings.followers = 2
    assert len(seen(3)) == 6 and not warnings()
