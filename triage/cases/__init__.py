"""The store: cases, their runs and what people say about them, and the work that is still to do.

`models` has a file for each concept. The modules beside it are the operations that pages and commands share.
`queue` hands work out, an `agent` takes it, and `tasks` has a file for each kind of it.
"""
