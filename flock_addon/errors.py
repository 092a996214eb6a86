"""The one error type that users meet."""


class FlockError(Exception):
    """Bad input. The message names the cause and is fit to show as it stands."""
