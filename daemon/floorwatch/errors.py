"""The one kind of failure that is shown to a person instead of a traceback."""


class FloorwatchError(Exception):
    """Something that the user can mend. Its message is one line that names the cause."""


class CodedError(FloorwatchError):
    """One that also has a stable code, as in a room's health."""

    def __init__(self, code: str, words: str) -> None:
        super().__init__(words)
        self.code = code
