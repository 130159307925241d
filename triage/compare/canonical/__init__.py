"""The canonical form of a function: what it does, without what merely differs between two ways to write that.

    reading     from IR to a graph of effects, in which pure computations have no place of their own
    constants   finds the edges that cannot run
    branches    rewrites the graph until each edge leads straight to the next effect or the next open question
    variables   restores SSA form after that, and removes dead code
    loads       lets plain loads move as far as they may
    listing     from the graph to lines, in an order that depends only on the graph

No step adds, removes, merges or reorders a store, a call or a pad on any path that can run.
"""
