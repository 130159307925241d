"""What is raised when a child process or a toolchain lets us down."""


class InfrastructureError(Exception):
    """A failure of ours: a child did not start, the disk is full, a child was killed from outside.

    It says nothing about the input or the implementation, so it is worth retrying and is never an outcome.
    """


class ToolchainError(Exception):
    """A toolchain cannot be found, added, installed or removed. The message is meant for the user."""


class ChildError(Exception):
    """A function called in a warm child gave no answer, and would give none on a second try."""


class ChildTimeout(ChildError):
    """The call ran past its time limit."""


class ChildOutOfMemory(ChildError):
    """The call ran past its memory limit."""


class ChildCrash(ChildError):
    """The call raised an unexpected exception, or took its process down."""

    def __init__(self, message: str, stderr: str = "", frames: tuple[str, ...] = (), status: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.stderr = stderr  # a Python traceback, or what native code printed
        self.frames = frames  # the functions of a Python traceback, innermost first
        self.status = status  # of a process that ended
