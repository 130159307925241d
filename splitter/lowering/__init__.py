"""The coroutine passes."""
