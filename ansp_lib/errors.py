"""The one error that is the user's to fix."""


class InputError(ValueError):
    """Bad or missing input. The message names the cause; the command line prints it alone."""
