"""Forward chaining over columns, for the attributes that no case and no measure bears on.

It gives what backward chaining would, or declines. It words no fault of its own: on meeting one it declines,
and the backward grounder finds out whether the goal depends on it.
"""
