"""Time Stretching. Flock's frames, like those of keyframes, are the ones that the animation is evaluated at."""

from bpy.types import Scene


def playhead(scene: Scene) -> int:
    return round(stretched(scene, scene.frame_current))


def stretched(scene: Scene, frame: float) -> float:
    """The animation's frame that this frame of the timeline shows."""
    return frame * scene.render.frame_map_old / scene.render.frame_map_new


def unstretched(scene: Scene, frame: float) -> float:
    return frame * scene.render.frame_map_new / scene.render.frame_map_old
