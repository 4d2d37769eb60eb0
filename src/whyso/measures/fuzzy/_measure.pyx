"""Measures, row by row, the shape that clipped terms merge into.

`rules[rule]` is a term's index and an implication; `strengths[rule, row]` is how strongly it fires.
The tables of terms have a first axis with an entry for each row, or one entry for all rows.
"""

from libc.math cimport NAN, sqrt

import numpy as np

cdef enum:
    MIN, PRODUCT, MAX, SUM, BOUNDED, PROBOR, EINSTEIN, HAMACHER

cdef enum:
    CENTROID, BISECTOR, MEAN_OF_MAXIMUM, SMALLEST_OF_MAXIMUM, LARGEST_OF_MAXIMUM

IMPLICATIONS = {
    "min": MIN, "product": PRODUCT, "bounded": BOUNDED, "einstein": EINSTEIN, "hamacher": HAMACHER
}
AGGREGATIONS = {
    "max": MAX, "sum": SUM, "bounded": BOUNDED, "probor": PROBOR, "einstein": EINSTEIN, "hamacher": HAMACHER
}
METHODS = {
    "centroid": CENTROID,
    "bisector": BISECTOR,
    "mean_of_maximum": MEAN_OF_MAXIMUM,
    "smallest_of_maximum": SMALLEST_OF_MAXIMUM,
    "largest_of_maximum": LARGEST_OF_MAXIMUM,
}

# Heights, and areas, that differ by less than this share are equal.
cdef double ROUNDING = 1e-12


cdef struct Line:
    # A rule that fires.
    int term, implication
    double strength
    # Its term across one cell, and the share of the cell after which implication bends it.
    double first, last, bend
    # What it comes to across one piece of that cell.
    double y0, y1


cdef struct Tally:
    int method
    double area, moment
    # The bisector lies from `left` to `right`; so do the maxima.
    double left, right, half
    bint reached, passed
    double top, length, peaks, sum_of_peaks


cdef inline double imply(int implication, double strength, double degree) noexcept nogil:
    if implication == MIN:
        return min(strength, degree)
    if implication == PRODUCT:
        return strength * degree
    if implication == BOUNDED:
        return max(degree - (1 - strength), 0.0)
    if implication == EINSTEIN:
        return strength * degree / (1 + (1 - strength) * (1 - degree))
    return degree * (strength / (strength + degree * (1 - strength)))


cdef inline double aggregate(int aggregation, double a, double b) noexcept nogil:
    if aggregation == MAX:
        return max(a, b)
    if aggregation == SUM:
        return a + b
    if aggregation == BOUNDED:
        return min(a + b, 1.0)
    if aggregation == PROBOR:
        return a + b * (1 - a)
    if aggregation == EINSTEIN:
        return (a + b) / (1 + a * b)
    return 1.0 if a * b >= 1 else (a * (1 - b) + b * (1 - a)) / ((1 - a) + a * (1 - b))


cdef inline double between(double start, double end, double share) noexcept nogil:
    return end if share == 1 else start + (end - start) * share


cdef inline void start_pass(Tally* tally) noexcept nogil:
    """A bisector takes one pass to learn the area and another to find its half."""
    tally.half = tally.area / 2
    tally.area = tally.moment = tally.top = tally.left = tally.right = 0
    tally.length = tally.peaks = tally.sum_of_peaks = 0
    tally.reached = tally.passed = False


cdef inline void add_segment(Tally* tally, double x0, double x1, double y0, double y1) noexcept nogil:
    """Segments of the outline arrive from left to right."""
    if tally.method == CENTROID:
        tally.area += (x1 - x0) * (y0 + y1) * 0.5
        tally.moment += (x1 - x0) * (x0 * (2 * y0 + y1) + x1 * (y0 + 2 * y1)) * (1 / 6.0)
    elif tally.method == BISECTOR:
        seek_half(tally, x0, x1, y0, y1)
    else:
        seek_top(tally, x0, x1, y0, y1)


cdef void seek_half(Tally* tally, double x0, double x1, double y0, double y1) noexcept nogil:
    cdef double area = (x1 - x0) * (y0 + y1) * 0.5, wanted = tally.half - tally.area
    cdef double slack = tally.half * ROUNDING, share, start
    tally.area += area
    if tally.passed or area < wanted - slack or area <= 0:
        return
    if tally.reached:
        tally.right, tally.passed = x0, area > wanted + slack
    elif area <= wanted + slack:
        tally.left, tally.right, tally.reached = x1, x1, True
    else:
        # The root of a quadratic, scaled so that the squares of tiny heights cannot underflow.
        share, start = wanted / area, y0 / (y0 + y1)
        share /= start + sqrt(max(start * start + (1 - 2 * start) * share, 0.0))
        tally.left = tally.right = between(x0, x1, share)
        tally.passed = True


cdef void seek_top(Tally* tally, double x0, double x1, double y0, double y1) noexcept nogil:
    cdef double height = max(y0, y1), start, end
    cdef bint higher = height > tally.top * (1 + ROUNDING)
    if higher:
        tally.top = height
        tally.length = tally.moment = tally.peaks = tally.sum_of_peaks = 0
    if height <= 0 or height < tally.top * (1 - ROUNDING):
        return
    start = x0 if y0 >= tally.top * (1 - ROUNDING) else x1
    end = x1 if y1 >= tally.top * (1 - ROUNDING) else x0
    if higher:
        tally.left = start
    if higher or start > tally.right:
        tally.peaks += 1
        tally.sum_of_peaks += start
    tally.right = end
    tally.length += end - start
    tally.moment += (end - start) * (start + end) * 0.5


cdef inline void trace_highest(Tally* tally, Line* lines, int count, double x0, double x1) noexcept nogil:
    """The upper envelope: follow the highest line until one that ends higher crosses it."""
    cdef Line* current = lines
    cdef Line* following
    cdef double done = 0, share, crossing, lead
    cdef int index
    for index in range(1, count):
        if lines[index].y0 > current.y0:
            current = lines + index
    while current != NULL:
        following, share = NULL, 1
        for index in range(count):
            if lines[index].y1 > current.y1:
                lead = max(current.y0 - lines[index].y0, 0.0)
                crossing = lead / (lead + (lines[index].y1 - current.y1))
                if crossing <= share:
                    following, share = lines + index, max(crossing, done)
        add_segment(
            tally, between(x0, x1, done), between(x0, x1, share),
            between(current.y0, current.y1, done), between(current.y0, current.y1, share),
        )
        current, done = following, share


cdef inline void trace_merged(
    Tally* tally, Line* lines, int count, int aggregation, double x0, double x1
) noexcept nogil:
    cdef double y0 = 0, y1 = 0, corner
    cdef int index, unbounded = SUM if aggregation == BOUNDED else aggregation
    for index in range(count):
        y0 = aggregate(unbounded, y0, lines[index].y0)
        y1 = aggregate(unbounded, y1, lines[index].y1)
    if aggregation == BOUNDED:
        if (y0 > 1) != (y1 > 1):
            corner = between(x0, x1, (1 - y0) / (y1 - y0))
            add_segment(tally, x0, corner, min(y0, 1.0), 1)
            x0, y0 = corner, 1
        y0, y1 = min(y0, 1.0), min(y1, 1.0)
    add_segment(tally, x0, x1, y0, y1)


cdef inline void trace_cell(
    Tally* tally, Line* lines, int count, int aggregation, double x0, double x1
) noexcept nogil:
    """Cuts the cell wherever implication bends a line, so that all are straight in each piece."""
    cdef double start = 0, end
    cdef Line* line
    cdef int index
    while start < 1:
        end = 1
        for index in range(count):
            if start < lines[index].bend < end:
                end = lines[index].bend
        for index in range(count):
            line = lines + index
            # Judged by the bend, since a height computed at it may round to far below a tiny strength.
            if line.implication == MIN and line.first != line.last and (
                start >= line.bend if line.first < line.last else end <= line.bend
            ):
                line.y0 = line.y1 = line.strength
            else:
                line.y0 = imply(line.implication, line.strength, between(line.first, line.last, start))
                line.y1 = imply(line.implication, line.strength, between(line.first, line.last, end))
        if aggregation == MAX:
            trace_highest(tally, lines, count, between(x0, x1, start), between(x0, x1, end))
        else:
            trace_merged(tally, lines, count, aggregation, between(x0, x1, start), between(x0, x1, end))
        start = end


cdef inline bint enter_cell(Line* line, const Line* rule, double first, double last) noexcept nogil:
    """Sets the line to the rule's term in a cell, and says whether it rises above 0 there."""
    if not (first > 0 or last > 0):
        return False
    line.implication, line.strength, line.first, line.last = rule.implication, rule.strength, first, last
    line.bend = 1
    if first != last and rule.implication == MIN:
        line.bend = (rule.strength - first) / (last - first)
    elif first != last and rule.implication == BOUNDED:
        line.bend = (1 - rule.strength - first) / (last - first)
    return True


cdef double reading(const Tally* tally, double width) noexcept nogil:
    if tally.method == CENTROID:
        return tally.moment / tally.area if tally.area > 0 else NAN
    if tally.method == BISECTOR:
        return (tally.left + tally.right) / 2 if tally.area > 0 else NAN
    if tally.top <= 0:
        return NAN
    if tally.method != MEAN_OF_MAXIMUM:
        return tally.left if tally.method == SMALLEST_OF_MAXIMUM else tally.right
    if tally.length > width * ROUNDING:
        return tally.moment / tally.length
    return tally.sum_of_peaks / tally.peaks


def by_outline(
    int method,
    int aggregation,
    const int[:, ::1] rules,
    const double[:, ::1] edges,
    const double[:, :, ::1] first,
    const double[:, :, ::1] last,
    const double[:, ::1] strengths,
    double[::1] values,
):
    """Takes each term to run straight from `first[row, cell, term]` to `last[row, cell, term]`."""
    cdef unsigned char[::1] memory = np.empty(2 * rules.shape[0] * sizeof(Line), np.uint8)
    cdef Line* firing = <Line*> &memory[0]
    cdef Line* lines = firing + rules.shape[0]
    cdef Py_ssize_t row, table, cell, cells = first.shape[1]
    cdef int rule, term, fired, count, _
    cdef double x0, x1
    cdef Tally tally
    with nogil:
        for row in range(values.shape[0]):
            table = row if edges.shape[0] > 1 else 0
            fired = 0
            for rule in range(rules.shape[0]):
                if strengths[rule, row] > 0:
                    firing[fired].term, firing[fired].implication = rules[rule, 0], rules[rule, 1]
                    firing[fired].strength = strengths[rule, row]
                    fired += 1
            tally.method, tally.area = method, 0
            for _ in range(2 if method == BISECTOR else 1):
                start_pass(&tally)
                for cell in range(cells):
                    count = 0
                    for rule in range(fired):
                        term = firing[rule].term
                        count += enter_cell(
                            lines + count, firing + rule, first[table, cell, term], last[table, cell, term]
                        )
                    if count:
                        x0, x1 = edges[table, cell], edges[table, cell + 1]
                        trace_cell(&tally, lines, count, aggregation, x0, x1)
            values[row] = reading(&tally, edges[table, cells] - edges[table, 0])


def by_quadrature(
    int method,
    int aggregation,
    const int[:, ::1] rules,
    const double[:, ::1] edges,
    const double[:, ::1] nodes,
    const double[:, ::1] weights,
    const double[:, :, ::1] degrees,
    const double[:, ::1] strengths,
    double[::1] values,
):
    """A centroid or a bisector, from `degrees[row, term, node]`. Each cell has four nodes."""
    cdef Py_ssize_t row, table, rule, node, count = nodes.shape[1]
    cdef double[:, ::1] memory = np.empty((2, count))
    cdef double* heights = &memory[0, 0]
    cdef double* clipped = &memory[1, 0]
    cdef const double* term
    cdef Tally tally
    with nogil:
        for row in range(values.shape[0]):
            table = row if nodes.shape[0] > 1 else 0
            for node in range(count):
                heights[node] = 0
            for rule in range(rules.shape[0]):
                if strengths[rule, row] > 0:
                    term = &degrees[table, rules[rule, 0], 0]
                    imply_all(rules[rule, 1], strengths[rule, row], term, clipped, count)
                    aggregate_all(aggregation, heights, clipped, count)
            tally.method, tally.area = method, 0
            start_pass(&tally)
            integrate(&tally, heights, &nodes[table, 0], &weights[table, 0], count)
            if method == BISECTOR:
                bisect(&tally, heights, &edges[table, 0], &nodes[table, 0], &weights[table, 0], count)
            values[row] = reading(&tally, 0)


cdef void integrate(
    Tally* tally, const double* heights, const double* nodes, const double* weights, Py_ssize_t count
) noexcept nogil:
    # Four separate sums, since the compiler may not reorder one.
    cdef double[4] area = [0, 0, 0, 0], moment = [0, 0, 0, 0]
    cdef Py_ssize_t first, lane
    for first in range(0, count, 4):
        for lane in range(4):
            area[lane] += heights[first + lane] * weights[first + lane]
            moment[lane] += heights[first + lane] * weights[first + lane] * nodes[first + lane]
    tally.area = area[0] + area[1] + area[2] + area[3]
    tally.moment = moment[0] + moment[1] + moment[2] + moment[3]


cdef void bisect(
    Tally* tally,
    const double* heights,
    const double* edges,
    const double* nodes,
    const double* weights,
    Py_ssize_t count,
) noexcept nogil:
    """Stands in for each cell a straight segment with the same area and about the same slope."""
    cdef Py_ssize_t first, node
    cdef double area, x0, x1, mean, tilt
    start_pass(tally)
    for first in range(0, count, 4):
        area = 0
        for node in range(first, first + 4):
            area += heights[node] * weights[node]
        if area > 0:
            x0, x1 = edges[first // 4], edges[first // 4 + 1]
            mean = area / (x1 - x0)
            tilt = (heights[first + 3] - heights[first]) * (x1 - x0) / (2 * (nodes[first + 3] - nodes[first]))
            tilt = min(max(tilt, -mean), mean) if nodes[first + 3] > nodes[first] else 0
            seek_half(tally, x0, x1, mean - tilt, mean + tilt)
            if tally.passed:
                return


# Each common operator has a loop of its own, with no branch inside, so that it is vectorised.
cdef void imply_all(
    int implication, double strength, const double* degrees, double* clipped, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t node
    if implication == MIN:
        for node in range(count):
            clipped[node] = imply(MIN, strength, degrees[node])
    elif implication == PRODUCT:
        for node in range(count):
            clipped[node] = imply(PRODUCT, strength, degrees[node])
    elif implication == EINSTEIN:
        for node in range(count):
            clipped[node] = imply(EINSTEIN, strength, degrees[node])
    else:
        for node in range(count):
            clipped[node] = imply(implication, strength, degrees[node])


cdef void aggregate_all(
    int aggregation, double* heights, const double* clipped, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t node
    if aggregation == MAX:
        for node in range(count):
            heights[node] = aggregate(MAX, heights[node], clipped[node])
    elif aggregation == SUM:
        for node in range(count):
            heights[node] = aggregate(SUM, heights[node], clipped[node])
    elif aggregation == PROBOR:
        for node in range(count):
            heights[node] = aggregate(PROBOR, heights[node], clipped[node])
    elif aggregation == EINSTEIN:
        for node in range(count):
            heights[node] = aggregate(EINSTEIN, heights[node], clipped[node])
    else:
        for node in range(count):
            heights[node] = aggregate(aggregation, heights[node], clipped[node])
