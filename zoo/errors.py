"""The error that users see."""


class ZooError(ValueError):
    """A fault in the user's input or set-up. The command line prints its message without a traceback."""
