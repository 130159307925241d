"""The store: cases, their runs and what people say about them, and the work that is still to do.

`models` has a file for each concept, and each folder the operations on one subject that pages and commands share.
"""
