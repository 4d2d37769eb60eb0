# The search of a `ground.row_index.RowIndex` for one case. `RowIndex.live` is its plain version.

cdef enum:
    NO_ROW = -1
    SEVERAL = -2  # Rows with different outcomes hold, or may yet.
    UNDECIDED = -3  # No row holds, but some wait for an unknown column.
    FAN_OUT = 4


cdef struct Tree:
    int axes
    int first_leaf
    const int* always_tested  # For each axis, whether no row has `any` there.
    const int* boxes  # For each node and axis: the first class, and the one past the last.
    const int* outcomes  # For each node: the outcome of all its rows, or NO_ROW or SEVERAL.
    const int* cells  # For each leaf and axis. Cell 0 is `any`.
    const int* starts  # For each cell, where its edges start.
    const int* edges


cdef inline Tree tree_of(const int* flat) noexcept nogil:
    cdef Tree tree
    cdef Py_ssize_t axes = flat[0], first_leaf = flat[1], leaves = flat[2], cell_count = flat[3]
    tree.axes = flat[0]
    tree.first_leaf = flat[1]
    tree.always_tested = flat + 4
    tree.boxes = tree.always_tested + axes
    tree.outcomes = tree.boxes + (first_leaf + leaves) * axes * 2
    tree.cells = tree.outcomes + first_leaf + leaves
    tree.starts = tree.cells + leaves * axes
    tree.edges = tree.starts + cell_count + 1
    return tree


cdef inline int class_on_line(const double* bounds, Py_ssize_t count, double value) noexcept nogil:
    """2i + 1 just below bound i, and 2i + 2 on it. There is at least one bound."""
    cdef Py_ssize_t low = 0, half
    while count > 1:
        half = count >> 1
        low += half if bounds[low + half] <= value else 0
        count -= half
    return <int>(2 * low + 1 + (value >= bounds[low]) + (value > bounds[low]))


cdef inline bint _admits(const Tree* tree, int cell, int found) noexcept nogil:
    """Whether an odd number of the cell's edges are at or below the class."""
    cdef int start = tree.starts[cell], low = start, high = tree.starts[cell + 1], middle
    while low < high:
        middle = (low + high) >> 1
        if tree.edges[middle] <= found:
            low = middle + 1
        else:
            high = middle
    return (low - start) & 1


cdef inline int search(const Tree* tree, const int* classes) noexcept nogil:
    """The one outcome of the rows that hold. A negative class is an unknown column."""
    cdef Py_ssize_t stack[64]
    cdef Py_ssize_t node, child, depth = 1, axis, axes = tree.axes
    cdef const int* box
    cdef const int* cells
    cdef int outcome, agreed = NO_ROW
    cdef bint inside, waits, holds = False, differs = False, none_can_hold = False
    for axis in range(axes):
        none_can_hold |= (classes[axis] < 0) & (tree.always_tested[axis] != 0)
    stack[0] = 0
    while depth:
        depth -= 1
        node = stack[depth]
        outcome = tree.outcomes[node]
        if holds and outcome == agreed:
            continue
        if node < tree.first_leaf:
            for child in range(FAN_OUT * node + 1, FAN_OUT * node + 1 + FAN_OUT):
                box = tree.boxes + child * axes * 2
                inside = tree.outcomes[child] != NO_ROW
                for axis in range(axes):
                    inside &= (classes[axis] < 0) | (
                        (box[2 * axis] <= classes[axis]) & (classes[axis] < box[2 * axis + 1])
                    )
                stack[depth] = child
                depth += inside
            continue
        cells = tree.cells + (node - tree.first_leaf) * axes
        waits = False
        for axis in range(axes):
            if classes[axis] < 0:
                waits |= cells[axis] != 0
            elif not _admits(tree, cells[axis], classes[axis]):
                break
        else:
            if none_can_hold:
                return UNDECIDED
            differs |= agreed != NO_ROW and agreed != outcome
            agreed = outcome
            holds |= not waits
            if holds and differs:
                return SEVERAL
    return agreed if holds or agreed == NO_ROW else UNDECIDED
