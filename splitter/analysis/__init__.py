"""Questions about a coroutine. Nothing here changes the IR."""
