"""What one input and one child process may cost."""

from dataclasses import dataclass

MEGABYTE = 1 << 20


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes. `seconds`, `memory` and `output` hold for each child process."""

    seconds: float = 60
    memory: int = 4096 * MEGABYTE
    output: int = 512 * MEGABYTE
    file_size: int = 128 * MEGABYTE
    nesting: int = 200


DEFAULT_LIMITS = Limits()
