"""The long-running processes: the web server and the worker."""
