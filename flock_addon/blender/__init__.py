"""The only home of bpy and mathutils."""
