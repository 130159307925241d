"""What is raised when IR cannot be read or transformed."""


class IRError(Exception):
    """The input is at fault. Lines and columns count from 1; 0 means that there is no one place."""

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message, line, column)
        self.message = message
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message

    def diagnostic(self, file_name: str) -> str:
        """The error as a compiler prints it."""
        return f"{file_name}:{max(self.line, 1)}:{max(self.column, 1)}: error: {self.message}"


class UnsupportedError(IRError):
    """The input is readable, but cannot be split."""
