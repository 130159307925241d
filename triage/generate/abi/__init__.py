"""One module per ABI. Its `write(body)` adds the coroutine `@task` and its driver `@drive(n, limit)` to the plan.

A driver starts the coroutine with `n`, resumes it at most `limit` times, and then tells it to stop.
"""
