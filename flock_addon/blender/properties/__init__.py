"""What a .blend file stores, and the preview's options."""
