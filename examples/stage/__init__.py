"""What the examples share: an empty stage here, and in its modules the sky, land, town and camera."""

import bpy


def start_empty(frames: int, samples: int = 16, denoise: bool = True) -> bpy.types.Scene:
    """A set that is all painted light has no noise, and needs only enough samples to smooth its edges."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    render, cycles = scene.render, scene.cycles
    scene.frame_end, scene.view_settings.view_transform = frames, "Standard"
    render.engine, render.resolution_x, render.resolution_y, render.use_persistent_data = "CYCLES", 1280, 720, True
    render.use_motion_blur, render.motion_blur_shutter = True, 0.12
    cycles.samples, cycles.use_denoising, cycles.max_bounces, cycles.filter_width = samples, denoise, 2, 1.3
    cycles.caustics_reflective = cycles.caustics_refractive = cycles.use_adaptive_sampling = False
    return scene


def added(name: str, data: bpy.types.ID) -> bpy.types.Object:
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def select(*objects: bpy.types.Object) -> None:
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def add_at(location: tuple[float, float, float], operator: object, **options: object) -> bpy.types.Object:
    """As an artist would: put the 3D cursor there, and press the button."""
    bpy.context.scene.cursor.location = location
    operator(**options)
    return bpy.context.object
