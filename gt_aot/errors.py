"""Faults that a user can cure. They are shown as a message, never as a traceback."""


class BuildError(Exception):
    """The build cannot go on. The message says why, and what to do next."""


class StencilError(BuildError):
    """One stencil cannot be compiled. Whoever reports it adds the stencil's name."""

    def __init__(self, cause: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause = cause
        self.file = file
        self.line = line

    def __str__(self) -> str:
        return self.cause
