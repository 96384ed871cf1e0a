"""The one kind of failure that is shown to a person instead of a traceback."""


class FloorwatchError(Exception):
    """Something that the user can mend. Its message is one line that names the cause."""
