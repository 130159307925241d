"""The ways to make a module smaller. Each function here lists edits, any run of which can be made together.

An edit changes nothing until it is called, and must still be right after those before it in the list were made.
"""
