"""Saves a release's files. In a checkout of the release, with Blender 4.2: PYTHONPATH=. python THIS_FILE FOLDER"""

import os
import shutil
import sys
from pathlib import Path

import numpy as np

from scripts.clean_profile import install_in_clean_profile

FRAMES = (1, 5, 9.5, 12, 18, 24)
LOCK = 12
SQUARE = {"vertices": [[-2, -2, 0], [2, -2, 0], [2, 2, 0], [-2, 2, 0]], "faces": [[0, 1, 2, 3]]}
TURNED = [0.8, 0, 0, 0.6]
TRIGGERS = {"weight": 1.5, "reach": 25, "chance": 0.75, "quit_chance": 0.125, "delay": 0.25, "blend": 0.5}
CROWS = {
    "name": "Crows", "species": "pigeon", "speed": 9, "radius": 0.25, "spacing": 4, "restlessness": 0.5, "agility": 1.5,
    "variation": 0.25, "roam": 40, "preroll": 0.25, "neighbours": 4, "view_distance": 30, "view_angle": 270,
    "rejoin_distance": 120, "lowest_speed": 0.5, "top_speed": 1.75, "acceleration": 3.5, "turn_rate": 180,
    "climb_angle": 60, "banking": 0.75, "clearance": 2.5, "find_routes": False,
    "weights": {
        "separation": 1.25, "alignment": 0.75, "cohesion": {"1": 0.5, "24": 2}, "wander": 0.25, "leader": 0.5,
        "goal": 1.5, "volume": 2, "obstacle": 1.75,
    },
    "emitters": [
        {"name": "Nest", "count": 4, "location": [0, 0, 5], "size": [3, 2, 1], "direction": [1, 0, 0]},
        {
            "name": "Loft", "count": 2, "location": [0, 5, 4], "shape": "mesh", **SQUARE,
            "frame_start": 3, "frame_end": 16,
        },
    ],
}  # fmt: skip
MOTHS = {
    "name": "Moths", "species": "bat", "body": "hoverer", "hunts": True, "speed": 4,
    "emitters": [{"name": "Hedge", "count": 3, "shape": "sphere", "location": [4, -6, 3], "frame_start": 2}],
}  # fmt: skip
SHOT = {
    "fps": 30, "frame_start": 1, "frame_end": 24, "seed": 7, "flocks": [CROWS, MOTHS],
    "goals": [
        {"name": "Gate", "location": [3, 0, 5], "radius": 2.5, "reach": 60, "on_arrival": "next", "next": "Tower"},
        {"name": "Tower", "location": {"1": [20, 0, 6], "24": [20, 5.75, 6]}, "radius": 3, "on_arrival": "circle"},
    ],
    "volumes": [{"name": "Yard", "shape": "sphere", "size": [80, 60, 40], "location": [5, 0, 5], "rotation": TURNED}],
    "obstacles": [{"name": "Roof", **SQUARE, "location": [7, 0, 3], "rotation": TURNED, "flocks": ["Crows"]}],
    "paths": [{
        "name": "Lane", "points": [[0, 0, 5], [10, 4, 6], [20, 0, 8]], "radii": [1, 2, 0.5], "radius": 1.5,
        "smooth": True, "on_arrival": "patrol", "frame_start": 14, "frame_end": 22, "flocks": ["Crows"], **TRIGGERS,
    }],
    "patterns": [{
        "name": "Dance", "shape": "moves", "moves": "ahead 3, turn -90, climb 30, ahead 2", "length": 6,
        "frame_start": 4, "flocks": ["Moths"], **TRIGGERS,
    }],
    "networks": [{
        "name": "Beat", "vertices": [[0, -6, 3], [8, -6, 3], [4, -12, 4]], "edges": [[0, 1], [1, 2]], "radius": 1.25,
        "frame_end": 20, "flocks": ["Moths"], **TRIGGERS,
    }],
    "encounters": [{
        "name": "Scare", "action": "evade", "other_flock": "Crows", "catch_radius": 0.25, "prey_vanishes": True,
        "alarm": 0.5, "flocks": ["Moths"], **TRIGGERS, "reach": 5,
    }],
    "perches": [{
        "name": "Eaves", **SQUARE, "location": [6, -8, 7], "land_frame": 16, "leave_frame": 23, "hang": True,
        "flocks": ["Moths"], **TRIGGERS,
    }],
    "winds": [{
        "name": "Gusts", "kind": "turbulence", "weight": 0.5, "strength": {"1": 1, "24": 3.875}, "gust_size": 6,
        "reach": 50, "falloff": 0.25, "location": [0, 0, 2],
    }],
}  # fmt: skip


# What a3a8c07 added.
CROWS_2 = {"speed": {"1": 9, "24": 10.4375}, "followers": 1, "avoids_flocks": False, "traits": {"waves_rate": 1.5}}
SHOT_2 = SHOT | {
    "flocks": [CROWS | CROWS_2, MOTHS],
    "goals": [SHOT["goals"][0] | {"arrive_frame": 10}, SHOT["goals"][1]],
    "perches": [SHOT["perches"][0] | {"restlessness": 0.5, "spacing": 1.5, "stay": 4}],
    "formations": [{
        "name": "Sign", **SQUARE, "location": [9, -6, 4], "depth": 1.5, "frame_start": 22, "flocks": ["Moths"],
    }],
}  # fmt: skip


def save_plain_files(flock, folder):
    shot = flock.parse_shot(SHOT if folder.name == "f2c5a11" else SHOT_2)
    flock.save_shot(shot, folder / "shot.json")
    flock.save_flight(flock.simulate(shot), folder / "flight.npz")


def build_scene(bpy, folder):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.flock.import_shot(filepath=str(folder / "shot.json"))
    bpy.context.view_layer.objects.active = bpy.data.objects["Crows"]


def save_preset(bpy, folder):
    build_scene(bpy, folder)
    bpy.ops.flock.save_preset(name="crow")
    shutil.copy(bpy.utils.preset_find("crow", "flock/species"), folder / "crow.preset")


def save_blend(bpy, folder, method):
    build_scene(bpy, folder)
    scene, name = bpy.context.scene, method.lower()
    scene.render.filepath, scene.flock.method = "//", method
    look = bpy.data.objects["Crows"].flock.look
    look.wing_speed, look.gliding, look.exact_wings = 0.75, 0.5, 2
    bpy.ops.flock.bake()
    bpy.ops.flock.hide_boid(flock="Crows", index=2)
    bpy.ops.flock.make_hero(flock="Crows", index=1)
    bpy.context.object.name, bpy.context.object.delta_location.z = "Hero", 0.5
    bpy.ops.flock.lock(frame=LOCK)
    bpy.ops.flock.new_take()
    bpy.ops.flock.bake()
    bpy.ops.flock.export_shot(filepath=str(folder / "scene.json"))
    save_with_what_it_draws(bpy, folder, name)


def save_retimed(bpy, folder):
    """It is in a collection, and baked under a lock with nothing changed, so it holds a checkpoint of its own shot."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.collection.children.link(bpy.data.collections.new("Birds"))
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children[0]
    scene.frame_end, scene.render.filepath = 24, "//"
    bpy.ops.flock.add(species="bat", count=3)
    flock = bpy.context.object
    bpy.ops.flock.bake(method="KEYFRAMES")
    flock.flock.look.time_scale, flock.flock.settings.followers = 0.5, 1
    bpy.ops.flock.lock(frame=LOCK)
    bpy.ops.flock.bake(method="KEYFRAMES")
    save_with_what_it_draws(bpy, folder, "retimed")


def save_with_what_it_draws(bpy, folder, name):
    from tests.blender.baked_scenes import seen

    drawn = {}
    for frame in FRAMES:
        boids = seen(frame)
        drawn[f"matrices {frame}"] = np.float32([boid.matrix for boid in boids])
        drawn[f"bounds {frame}"] = np.float32(
            [[boid.vertices.min(axis=0), boid.vertices.max(axis=0)] for boid in boids]
        )
    np.savez_compressed(folder / f"{name}.npz", **drawn)
    bpy.context.scene.frame_set(1)
    # The other workspaces take room, and their file browsers hold the home folder's path.
    bpy.data.batch_remove([workspace for workspace in bpy.data.workspaces if workspace.name != "Layout"])
    bpy.data.batch_remove([screen for screen in bpy.data.screens if screen.name != "Layout"])
    (folder / f"{name}.blend").unlink(missing_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{name}.blend"), compress=True)


def main(folder):
    flock = install_in_clean_profile()
    import bpy

    save_plain_files(flock, folder)
    save_preset(bpy, folder)
    for method in ("KEYFRAMES", "INSTANCES"):
        save_blend(bpy, folder, method)
    if folder.name != "f2c5a11":
        save_retimed(bpy, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
    sys.stdout.flush()
    os._exit(0)  # the 4.2 wheel can crash while it shuts down
