"""What one module's `main` does: what it prints, how it ends, and where it goes wrong.

values      the answers, and the label that is equal for programs that behave alike
traces      that label from a run that has been made anyway
studying    the close look: source lines, and whether the behaviour rests on something that is left open
watching    a machine that places events in the user's code, and follows one object's life
unbuilt     a destructor that runs on a local which was never built
misuses     undefined behaviour in the source's terms, and whose it is
source      line tables
"""
