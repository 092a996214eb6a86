"""A scene's flock as the subject of a search, and a search's result as that flock's settings."""

from bpy.types import Context, Object, PropertyGroup, Scene

from ...errors import FlockError
from ...take import Job
from ...tuning.batch import Subject
from ...tuning.genes import TUNABLE
from ...tuning.variations import SETTINGS, Variation
from ..declared import property_value
from ..scene.reading import SceneReader
from ..takes import locking
from ..takes.digests import playing_curves
from ..takes.progress import stage
from ..units import metres_per_unit

READING_SHARE = 0.05


def reading(context: Context, flock: Object) -> Job[Subject]:
    """What a bake would fly, with its lock."""
    scene, reader = context.scene, SceneReader(context)
    if flock not in reader.flocks:
        raise FlockError(f"'{flock.name}' is not flown in this scene")
    shot = yield from stage("Reading the scene", reader.reading(context), 0, READING_SHARE)
    return Subject(shot, reader.flocks.index(flock), locking.pasts_of(scene, shot))


def property_of(flock: Object, name: str) -> tuple[PropertyGroup, str]:
    group, _, short_name = name.rpartition(".")
    return getattr(flock.flock, group or "settings"), short_name


def keyed_settings(flock: Object) -> list[str]:
    """Keys and drivers are the artist's, and would override a new value."""
    paths = {curve.data_path for curve in playing_curves(flock)}
    return [name for name in SETTINGS if {f"flock.{name}", f"flock.settings.{name}"} & paths]


def pinned_settings(flock: Object) -> list[str]:
    pins = flock.flock.pins
    return [*(name for name in TUNABLE if getattr(pins, name.rpartition(".")[2])), *keyed_settings(flock)]


def apply_variation(scene: Scene, flock: Object, variation: Variation) -> None:
    for name, value in variation.items():
        group, short_name = (scene.flock, name) if name == "seed" else property_of(flock, name)
        setattr(group, short_name, property_value(group, short_name, value, metres_per_unit(scene)))
