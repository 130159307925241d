"""A code base as an input: from its compile_commands.json to a translation unit for each file that has coroutines."""

from pathlib import Path


def is_database(path: Path) -> bool:
    return path.name.lower().endswith(".json")
