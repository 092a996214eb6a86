"""Renders simulated starlings above as many with followers: python -m scripts.follower_picture FOLDER"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from .clean_profile import install_in_clean_profile
from .gallery_pictures import MOST_STILL_BYTES, rendered, save_within

COUNT, FOLLOWERS = 100_000, 9
WIDTH, HEIGHT = 1280, 480
PREROLL = 14  # seconds


def murmuration(followers: int) -> Image.Image:
    """From below and to one side of wherever the flock has got to."""
    import bpy

    from examples import stage
    from examples.murmuration import SKY
    from examples.stage import camera

    scene = stage.start_empty(2, samples=8, denoise=False)
    scene.render.use_motion_blur, scene.view_settings.gamma = False, 0.35
    starlings = stage.add_at((0, 0, 200), bpy.ops.flock.add, species="starling", count=COUNT // (followers + 1))
    settings, emitter, wider = starlings.flock.settings, starlings.children[0], (followers + 1) ** (1 / 3)
    settings.spacing, settings.preroll = wider * settings.spacing, PREROLL
    settings.auto_followers = False
    emitter.scale, emitter.flock.emitter.direction = wider * emitter.scale, (1, 0, 0)
    bpy.ops.flock.bake(method="INSTANCES")
    x, y, z = np.median(camera.boids_on(starlings, 1), axis=0).tolist()
    camera.fixed((x, y - 200, z - 70), (x, y, z), lens=32)
    settings.followers = followers
    SKY.put_up()
    return rendered(1, WIDTH, 8, HEIGHT)


if __name__ == "__main__":
    install_in_clean_profile()
    both = Image.fromarray(np.concatenate([np.asarray(murmuration(followers)) for followers in (0, FOLLOWERS)]))
    save_within(both, Path(sys.argv[1], "followers.jpg"), MOST_STILL_BYTES, optimize=True)
