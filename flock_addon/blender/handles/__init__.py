"""What can be dragged in the viewport. It needs no window; `ui/handles.py` draws it."""
