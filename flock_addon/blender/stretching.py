"""Time Stretching. Flock's frames, like those of keyframes, are the ones that the animation is evaluated at."""

import math

from bpy.types import Scene


def playhead(scene: Scene) -> int:
    return round(stretched(scene, scene.frame_current))


def set_playhead(scene: Scene, frame: float) -> None:
    """To a frame of the timeline."""
    scene.frame_set(math.floor(frame), subframe=frame % 1)


def stretched(scene: Scene, frame: float) -> float:
    """The animation's frame that this frame of the timeline shows."""
    return frame * scene.render.frame_map_old / scene.render.frame_map_new


def unstretched(scene: Scene, frame: float) -> float:
    return frame * scene.render.frame_map_new / scene.render.frame_map_old
