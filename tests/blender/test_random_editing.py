"""Random editing steps, after each of which the scene draws what a simple ledger says that it should."""

import copy
import os
import random
import shutil
from collections import Counter
from dataclasses import dataclass, field

import bpy
import numpy as np
import pytest
from baked_scenes import METHODS, add_flock, module, positions
from libraries import FRAMES, baked_library, link, override
from scenes import select
from takes import reopen

SEEDS = range(int(os.environ.get("FLOCK_EDITING_SEEDS", 3)))
STEPS, BOIDS, MOST_FLOCKS = 30, 2, 4
WEIGHTS = {
    "add": 1, "duplicate": 1, "link": 1, "override": 1, "lock": 3, "unlock": 1, "hero": 2, "bake": 4, "clear": 1,
    "undo": 2, "reopen": 2,
}  # fmt: skip


@dataclass
class Ledger:
    bakes: set = field(default_factory=set)  # the flocks that have a bake of this file's own
    library_bakes: set = field(default_factory=set)
    heroes: list = field(default_factory=list)  # their flocks
    locked: dict = field(default_factory=dict)  # positions by frame

    @property
    def birds(self):
        return BOIDS * len(self.bakes | self.library_bakes) + sum(flock not in self.bakes for flock in self.heroes)


def flocks():
    return [obj for obj in bpy.context.scene.objects if obj.flock.role == "FLOCK"]


def names():
    return {flock.name_full for flock in flocks()}


class Artist:
    def __init__(self, seed, folder):
        self.random, self.folder, self.ledger = random.Random(seed), folder, Ledger()
        self.library = folder / "birds.blend"
        baked_library(self.library, METHODS[seed % 2], BOIDS)
        self.add()
        self.history = []
        self.remember()

    def remember(self):
        bpy.ops.ed.undo_push()
        self.history.append(copy.deepcopy(self.ledger))

    def step(self, name):
        if name in ("add", "duplicate", "link", "override") and len(flocks()) >= MOST_FLOCKS:
            return
        try:
            getattr(self, name)()
        except RuntimeError as error:
            refusals = ("cannot hold", "no bake", "is linked", "the library's", "already")
            assert "Traceback" not in str(error) and any(words in str(error) for words in refusals)
        if name != "undo":
            self.remember()

    def add(self):
        bpy.context.scene.cursor.location.x = self.random.uniform(-50, 50)
        add_flock(BOIDS, FRAMES)

    def duplicate(self):
        if local := [flock for flock in flocks() if not flock.library]:
            flock = self.random.choice(local)
            select(flock, *flock.children)
            bpy.ops.object.duplicate()

    def link(self, bring=link):
        before = names()
        bring(shutil.copy(self.library, self.folder / f"birds{self.random.getrandbits(32)}.blend"))
        self.ledger.library_bakes |= names() - before

    def override(self):
        self.link(override)

    def lock(self):
        bpy.ops.flock.lock(frame=(frame := self.random.randint(2, FRAMES - 1)))
        self.ledger.locked = {at: positions(at) for at in (1, frame)}

    def unlock(self):
        bpy.context.scene.flock.use_lock, self.ledger.locked = False, {}

    def hero(self):
        flock = self.random.choice([flock for flock in flocks() if not flock.library])
        bpy.context.scene.flock.active_flock = flock
        select(flock)
        if (made := self.ledger.heroes.count(flock.name_full)) < BOIDS:
            bpy.ops.flock.make_hero(index=made)
            self.ledger.heroes.append(flock.name_full)

    def bake(self):
        bpy.ops.flock.new_take()
        bpy.ops.flock.bake(method=self.random.choices(METHODS, (3, 1))[0])  # instances take longer
        self.ledger.bakes = {flock.name_full for flock in flocks() if not flock.library}

    def clear(self):
        bpy.ops.flock.clear_bake()
        self.ledger.bakes, self.ledger.locked = set(), {}

    def undo(self):
        if len(self.history) > 1:
            bpy.ops.ed.undo()
            self.history.pop()
            self.ledger = copy.deepcopy(self.history[-1])

    def reopen(self):
        reopen(self.folder)
        self.history = []

    def check(self):
        manifest, ledger = module("blender.manifest"), self.ledger
        bakes = [bake for bake in bpy.data.collections if bake.get(manifest.MANIFEST) and manifest.is_local(bake)]
        assert Counter(manifest.owner_of(bake).name_full for bake in bakes) == Counter(ledger.bakes)
        assert all(manifest.is_baked(obj) for obj in bpy.data.objects if obj.get(manifest.MEMBER))
        assert len(positions(FRAMES)) == ledger.birds
        for frame, locked in ledger.locked.items():  # a linked flock may have joined them
            assert np.abs(locked[:, None] - positions(frame)).max(axis=2).min(axis=1).max() < 1e-5


@pytest.mark.long
@pytest.mark.parametrize("seed", SEEDS)
def test_no_bird_is_stranded_and_no_locked_frame_changes(seed, tmp_path):
    artist = Artist(seed, tmp_path)
    for name in artist.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        print(name)  # shown if it fails
        artist.step(name)
        artist.check()
