"""Control-flow graphs: questions about them, and edits to them. Nothing here knows a coroutine."""
