"""Flying only what changed since the last take, and flocks that never meet in processes of their own."""
