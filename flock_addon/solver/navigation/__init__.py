"""Routes round obstacles, to any destination."""
