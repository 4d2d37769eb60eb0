"""The loop of `layers.py`. Rows are its innermost axis and it has no branch, so it is vectorised."""

from libc.math cimport NAN

cdef enum:
    BLOCK = 256


cdef struct Sums:
    double[BLOCK] strongest, area, moment


cdef inline void add_layer(Sums* sums, const double* line, const double* strengths, int count) noexcept nogil:
    cdef double x_low = line[0], run = line[1] - line[0], low = line[2], high = line[3]
    cdef double width = max(run, -run), share_of_rise = 1 / (high - low) if high - low > 1e-300 else 0
    cdef double[BLOCK] top0, top1, foot0, foot1
    cdef double rise0, rise1, slant0, slant1, depth, area
    cdef int row
    # Comparisons are kept apart from arithmetic: in one loop, GCC turns them into branches.
    for row in range(count):
        top0[row], foot0[row] = min(sums.strongest[row], high), min(sums.strongest[row], low)
    for row in range(count):
        sums.strongest[row] = max(sums.strongest[row], strengths[row])
    for row in range(count):
        top1[row], foot1[row] = min(sums.strongest[row], high), min(sums.strongest[row], low)
    for row in range(count):
        # Clipped at a level, the line is a rectangle less a triangle at its low end.
        depth, rise0, rise1 = top1[row] - top0[row], top0[row] - foot0[row], top1[row] - foot1[row]
        slant0, slant1 = rise0 * share_of_rise, rise1 * share_of_rise
        area = width * (depth - (slant1 * rise1 - slant0 * rise0) * 0.5)
        sums.area[row] += area
        sums.moment[row] += area * x_low + width * run * (
            depth * 0.5 - (slant1 * slant1 * rise1 - slant0 * slant0 * rise0) * (1 / 6.0)
        )


def centroids(
    const int[:, ::1] places, const double[:, ::1] lines, const double[:, ::1] strengths, double[::1] values
):
    """`places[line]` is a cell and a term; `lines[line]` is x at the low and high ends, and then y."""
    cdef Py_ssize_t block, start, line
    cdef int row, count
    cdef Sums sums
    with nogil:
        for block in range((values.shape[0] + BLOCK - 1) // BLOCK):
            start = block * BLOCK
            count = <int> min(values.shape[0] - start, <Py_ssize_t> BLOCK)
            for row in range(count):
                sums.area[row] = sums.moment[row] = 0
            for line in range(lines.shape[0]):
                if line == 0 or places[line, 0] != places[line - 1, 0]:
                    for row in range(count):
                        sums.strongest[row] = 0
                add_layer(&sums, &lines[line, 0], &strengths[places[line, 1], start], count)
            for row in range(count):
                values[start + row] = sums.moment[row] / sums.area[row] if sums.area[row] > 0 else NAN
