"""Builds a version's program and really runs it. Only for a machine whose owner has asked: the caller sees to that.

values      what a program did, and what is stable in it
building    from a source or a module to a program, in the sandbox
observing   runs a program a few times
symbols     names the frames of a sanitizer's report
comparing   whether that is what it should have done
executing   all of it for one run of a case, and for GCC
"""
