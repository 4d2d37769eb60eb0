"""Fractions of machine integers, which are reduced only when they would outgrow them.

A denominator is positive, and neither part has more than MOST_BITS bits, so one sum cannot overflow.

Cython takes `wide` for 64 bits. A conditional expression, `min` or `max` that mixes it with a 64-bit type may
therefore be given that type, and lose the high word.
"""

from libc.math cimport fabs, ldexp
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

cdef extern from "_machine.h" nogil:
    ctypedef long long wide
    ctypedef unsigned long long uwide
    enum:
        WIDE_BITS
        MOST_BITS "(WIDE_BITS - 2)"
        CHECKS_BOUNDS
    int64_t high_word(wide x)
    wide from_words(int64_t low, int64_t high)
    int bit_length(uwide x)
    int trailing_zeros(uwide x)
    uwide ten_to(int exponent)
    Py_ssize_t checked(Py_ssize_t index, Py_ssize_t size)

cdef struct Fraction:
    wide top
    wide bottom

cdef struct Product:
    # An unsigned integer of twice the width.
    uwide high
    uwide low

cdef enum Outcome:
    EXACT
    OUTGROWN  # The result is approximate by the rules of the language, and its nearest float is given.
    BEYOND  # It cannot be worked out here.

cdef enum Rounding:
    DOWN, UP, HALF_AWAY, HALF_EVEN

cdef enum:
    # Any decimal of so many digits is the shortest decimal of its nearest float.
    SHORT_DIGITS = 15
    # A fraction is approximate once its reduced numerator or denominator reaches ten to this power.
    MOST_DIGITS = 36


cdef inline uwide size_of(wide x) noexcept nogil:
    return <uwide>(-x if x < 0 else x)


cdef inline bint fits(wide a, wide b) noexcept nogil:
    """Whether their product is sure to have at most MOST_BITS bits."""
    return (size_of(a) | size_of(b)) >> (MOST_BITS // 2) == 0 or (
        bit_length(size_of(a)) + bit_length(size_of(b)) <= MOST_BITS
    )


cdef inline bint has_power_of_ten(int64_t exponent) noexcept nogil:
    return 0 <= exponent <= (37 if WIDE_BITS == 128 else 18)


cdef inline uwide quotient(uwide a, uwide b) noexcept nogil:
    """The processor divides 64 bits itself, and wider integers through a library call."""
    if (a | b) == <uint64_t>(a | b):
        return <uint64_t>a // <uint64_t>b
    return a // b


cdef inline wide share(wide a, uwide divisor) noexcept nogil:
    return -<wide>quotient(size_of(a), divisor) if a < 0 else <wide>quotient(a, divisor)


cdef inline uwide gcd(uwide a, uwide b) noexcept nogil:
    """Stein's binary algorithm, after one step of Euclid's in case the sizes are far apart."""
    a, b = min(a, b), max(a, b)
    if a == 0:
        return b
    b -= quotient(b, a) * a
    if b == 0:
        return a
    cdef int twos = trailing_zeros(a | b)
    cdef uint64_t x, y
    a >>= trailing_zeros(a)
    while b and (a | b) != <uint64_t>(a | b):
        b >>= trailing_zeros(b)
        a, b = min(a, b), max(a, b) - min(a, b)
    if b == 0:
        return a << twos
    x, y = <uint64_t>a, <uint64_t>b
    while y:
        y >>= trailing_zeros(y)
        x, y = min(x, y), max(x, y) - min(x, y)
    return <uwide>x << twos


cdef inline Fraction reduced(Fraction x) noexcept nogil:
    cdef uwide common = gcd(size_of(x.top), x.bottom)
    return Fraction(share(x.top, common), share(x.bottom, common))


cdef inline double nearest(Fraction x) noexcept nogil:
    """The nearest float, by long division until the digits left over can only break a tie."""
    cdef uwide rest = size_of(x.top), bottom = x.bottom, digits, more
    cdef int exponent = 0, shift
    if (rest | bottom) >> 53 == 0 or rest == 0:
        return <double><int64_t>x.top / <double><int64_t>bottom if rest else 0.0
    digits = quotient(rest, bottom)
    rest -= digits * bottom
    while bit_length(digits) < 56:
        shift = min(WIDE_BITS - bit_length(bottom), 62 - bit_length(digits))
        rest <<= shift
        more = quotient(rest, bottom)
        rest -= more * bottom
        digits = digits << shift | more
        exponent -= shift
    cdef double size = ldexp(<double>(digits | (rest != 0)), exponent)
    return -size if x.top < 0 else size


cdef inline bint is_short(Fraction x) noexcept nogil:
    """Whether it is written as a decimal of at most SHORT_DIGITS digits."""
    # 1233 / 4096 is the logarithm of 2.
    return size_of(x.top) < ten_to(SHORT_DIGITS) and (
        <uwide>x.bottom == ten_to(bit_length(x.bottom) * 1233 >> 12)
    )


cdef inline bint shortest_decimal(double x, Fraction* out) noexcept nogil:
    """The value of `repr(x)`. False for a float that is very large or very small."""
    cdef int64_t digits
    if not fabs(x) < 9007199254740992.0:
        return False
    digits = <int64_t>x
    if digits == x:
        out[0] = Fraction(digits, 1)
        return True
    if fabs(x) < 1e13:
        digits = <int64_t>(x * 100 + (0.5 if x > 0 else -0.5))
        if digits / 100.0 == x:
            out[0] = Fraction(digits, 100)
            return True
    return _longer_decimal(x, out)


cdef inline bint _longer_decimal(double x, Fraction* out) noexcept nogil:
    """Takes one more decimal place until the nearest such decimal is within half a unit of the last bit."""
    cdef uint64_t bits, digits
    memcpy(&bits, &x, 8)
    cdef int exponent = <int>(bits >> 52 & 0x7FF) - 1075
    cdef uint64_t lead = <uint64_t>1 << 52, mantissa = bits & (lead - 1) | lead
    # With these places there are at most SHORT_DIGITS digits, so no shorter decimal is passed over.
    cdef int places = max(0, SHORT_DIGITS - 1 - ((exponent + 53) * 1233 >> 12)), first = places, shift
    cdef uwide fives, scaled, unit, error
    if WIDE_BITS == 64:
        places = min(places, 18)
        digits = <uint64_t>(fabs(x) * <double>ten_to(places) + 0.5)
        if digits / <double>ten_to(places) != fabs(x):
            return False
    else:
        fives = ten_to(min(places, 32)) >> min(places, 32)
        while True:
            # Below a power of two the floats lie closer together, which the test does not allow for.
            if places > 32 or (mantissa == lead and places > first):
                return False
            # x * 10**places is scaled / unit, and a unit of the last bit of x is fives / unit.
            shift = -exponent - places
            scaled, unit = mantissa * fives, <uwide>1 << shift
            digits, error = <uint64_t>(scaled >> shift), scaled & (unit - 1)
            if 2 * error > unit or (2 * error == unit and digits & 1):
                digits, error = digits + 1, unit - error
            if (4 if mantissa == lead else 2) * error < fives:
                break
            places += 1
            fives *= 5
    while digits % 10000 == 0 and places >= 4:
        digits, places = digits // 10000, places - 4
    while digits % 10 == 0 and places:
        digits, places = digits // 10, places - 1
    out[0] = Fraction(-<wide>digits if x < 0 else <wide>digits, ten_to(places))
    return True


# Integers of twice the width, for results that overflow even when they are reduced


cdef inline Product _product(uwide a, uwide b) noexcept nogil:
    cdef int half = WIDE_BITS // 2
    cdef uwide mask = (<uwide>1 << half) - 1, low = (a & mask) * (b & mask)
    # Neither factor has its top bit set, so this sum fits.
    cdef uwide middle = (a >> half) * (b & mask) + (a & mask) * (b >> half) + (low >> half)
    return Product((a >> half) * (b >> half) + (middle >> half), middle << half | low & mask)


cdef inline int _order(Product a, Product b) noexcept nogil:
    return (a.high > b.high) - (a.high < b.high) if a.high != b.high else (a.low > b.low) - (a.low < b.low)


cdef inline uwide _divide(Product* x, uwide divisor) noexcept nogil:
    """Divides in place, and returns the remainder."""
    cdef uwide rest = x.high % divisor, low = x.low, digit
    cdef int left = WIDE_BITS, shift
    x[0] = Product(x.high // divisor, 0)
    while left:
        shift = min(left, WIDE_BITS - bit_length(divisor))
        rest = rest << shift | low >> (WIDE_BITS - shift)
        digit = rest // divisor
        rest, low, left = rest - digit * divisor, low << shift, left - shift
        x.low = x.low << shift | digit
    return rest


cdef inline int _truncate(Product x, wide* leading) noexcept nogil:
    """Its leading bits. Returns how many were dropped."""
    cdef int length = WIDE_BITS + bit_length(x.high) if x.high else bit_length(x.low)
    cdef int shift = max(0, length - WIDE_BITS * 3 // 4)
    if shift >= WIDE_BITS:
        leading[0] = x.high >> (shift - WIDE_BITS)
    else:
        leading[0] = x.high << (WIDE_BITS - shift) | x.low >> shift if shift else x.low
    return shift


cdef inline Outcome _from_products(
    bint is_negative, Product top, Product bottom, Fraction* out, double* near
) noexcept nogil:
    """The fraction must be reduced."""
    cdef wide a, b
    if not (top.high or bottom.high or (top.low | bottom.low) >> MOST_BITS):
        return _settled(Fraction(-<wide>top.low if is_negative else <wide>top.low, bottom.low), out, near)
    if WIDE_BITS == 64 or (bottom.high == 0 and bottom.low == 1):
        return BEYOND
    cdef int above = _truncate(top, &a), below = _truncate(bottom, &b)
    return _outgrown(is_negative, a, above, b, below, 1, near)


cdef inline Outcome _outgrown(
    bint is_negative, wide a, int above, wide b, int below, int error, double* near
) noexcept nogil:
    """The nearest float to (a << above) / (b << below), where truncation took up to `error` off a and b."""
    cdef double size = nearest(Fraction(a, b + (error if below else 0)))
    if size != nearest(Fraction(a + (error if above else 0), b)):
        return BEYOND
    near[0] = ldexp(-size if is_negative else size, above - below)
    return OUTGROWN if 1e-300 < fabs(near[0]) < 1e300 else BEYOND


cdef inline bint _is_large(Fraction x) noexcept nogil:
    cdef uwide limit = ten_to(MOST_DIGITS) if WIDE_BITS == 128 else <uwide>1 << MOST_BITS
    return size_of(x.top) >= limit or <uwide>x.bottom >= limit


cdef inline Outcome _settled(Fraction x, Fraction* out, double* near) noexcept nogil:
    if (size_of(x.top) | <uwide>x.bottom) >> 62 and _is_large(x):
        x = reduced(x)
        if (WIDE_BITS == 64 or x.bottom == 1) and (size_of(x.top) | <uwide>x.bottom) >> MOST_BITS:
            return BEYOND
        if x.bottom != 1 and _is_large(x):
            near[0] = nearest(x)
            return OUTGROWN
    out[0] = x
    return EXACT


# Arithmetic


cdef inline int order(Fraction x, Fraction y) noexcept nogil:
    """-1, 0 or 1 as x is below, equal to or above y."""
    cdef wide a, b
    if fits(x.top, y.bottom) and fits(y.top, x.bottom):
        a, b = x.top * y.bottom, y.top * x.bottom
        return (a > b) - (a < b)
    cdef int sign = -1 if x.top < 0 else 1
    if (x.top < 0) != (y.top < 0):
        return sign
    return sign * _order(_product(size_of(x.top), y.bottom), _product(size_of(y.top), x.bottom))


cdef inline Outcome add(Fraction x, Fraction y, Fraction* out, double* near) noexcept nogil:
    if x.bottom == y.bottom:
        return _settled(Fraction(x.top + y.top, x.bottom), out, near)
    if x.bottom > y.bottom:
        x, y = y, x
    # Of two decimals, one denominator divides the other.
    cdef wide times = quotient(y.bottom, x.bottom)
    if times * x.bottom == y.bottom and fits(x.top, times):
        return _settled(Fraction(x.top * times + y.top, y.bottom), out, near)
    if fits(x.top, y.bottom) and fits(y.top, x.bottom) and fits(x.bottom, y.bottom):
        return _settled(Fraction(x.top * y.bottom + y.top * x.bottom, x.bottom * y.bottom), out, near)
    return _add_reduced(reduced(x), reduced(y), out, near)


cdef inline Outcome _add_reduced(Fraction x, Fraction y, Fraction* out, double* near) noexcept nogil:
    """Knuth, The Art of Computer Programming, 4.5.1."""
    cdef uwide common = gcd(x.bottom, y.bottom), part = quotient(x.bottom, common)
    cdef Product a = _product(size_of(x.top), quotient(y.bottom, common)), b = _product(size_of(y.top), part)
    cdef bint is_negative = x.top < 0
    if _order(a, b) < 0:
        a, b, is_negative = b, a, y.top < 0
    if (x.top < 0) == (y.top < 0):
        a = Product(a.high + b.high + (a.low + b.low < a.low), a.low + b.low)
    else:
        a = Product(a.high - b.high - (a.low < b.low), a.low - b.low)
    b = a
    common = gcd(_divide(&b, common), common)
    if common > 1:
        _divide(&a, common)
    return _from_products(is_negative, a, _product(part, quotient(y.bottom, common)), out, near)


cdef inline Outcome multiply(Fraction x, Fraction y, Fraction* out, double* near) noexcept nogil:
    if fits(x.top, y.top) and fits(x.bottom, y.bottom):
        return _settled(Fraction(x.top * y.top, x.bottom * y.bottom), out, near)
    x, y = reduced(x), reduced(y)
    x, y = reduced(Fraction(x.top, y.bottom)), reduced(Fraction(y.top, x.bottom))
    cdef Product top = _product(size_of(x.top), size_of(y.top))
    return _from_products((x.top < 0) != (y.top < 0), top, _product(x.bottom, y.bottom), out, near)


cdef inline Outcome divide(Fraction x, Fraction y, Fraction* out, double* near) noexcept nogil:
    """y is not 0."""
    # Cancelling the powers of ten of two long decimals spares a search for the greatest common divisor.
    cdef wide least = min(x.bottom, y.bottom), times = quotient(max(x.bottom, y.bottom), least)
    if times * least == max(x.bottom, y.bottom):
        x.bottom, y.bottom = 1 if x.bottom == least else times, times if x.bottom == least else 1
    return multiply(x, Fraction(-y.bottom if y.top < 0 else y.bottom, size_of(y.top)), out, near)


cdef inline int _raise_truncated(uwide base, int exponent, wide* leading) noexcept nogil:
    """The leading bits of the power. Returns how many were dropped."""
    cdef int shift = 0, bit
    leading[0] = 1
    for bit in range(bit_length(exponent) - 1, -1, -1):
        shift = 2 * shift + _truncate(_product(leading[0], leading[0]), leading)
        if exponent >> bit & 1:
            shift += _truncate(_product(leading[0], base), leading)
    return shift


cdef inline Outcome raised(Fraction x, int exponent, Fraction* out, double* near) noexcept nogil:
    """x is reduced, and the exponent is not negative."""
    cdef Fraction result = Fraction(1, 1)
    cdef int _
    for _ in range(exponent):
        if not (fits(result.top, x.top) and fits(result.bottom, x.bottom)):
            break
        result = Fraction(result.top * x.top, result.bottom * x.bottom)
    else:
        return _settled(result, out, near)
    if WIDE_BITS == 64 or x.bottom == 1:
        return BEYOND
    cdef int above = _raise_truncated(size_of(x.top), exponent, &result.top)
    cdef int below = _raise_truncated(x.bottom, exponent, &result.bottom)
    return _outgrown(x.top < 0 and exponent & 1, result.top, above, result.bottom, below, 16 * exponent, near)


cdef inline bint modulo(Fraction x, Fraction y, Fraction* out) noexcept nogil:
    """With the sign of y, which is not 0. False if it overflows."""
    cdef uwide common = gcd(x.bottom, y.bottom)
    cdef wide for_x = quotient(y.bottom, common), for_y = quotient(x.bottom, common)
    if not (fits(x.top, for_x) and fits(y.top, for_y) and fits(x.bottom, for_x)):
        return False
    cdef wide a = x.top * for_x, b = y.top * for_y, rest = a - share(a, size_of(b)) * <wide>size_of(b)
    out[0] = Fraction(rest + b if rest and (rest < 0) != (b < 0) else rest, x.bottom * for_x)
    return not _is_large(out[0])


cdef inline bint rounded(Fraction x, int64_t places, Rounding rounding, Fraction* out) noexcept nogil:
    """False if it overflows."""
    if not has_power_of_ten(-places if places < 0 else places):
        return False
    cdef uwide scale = ten_to(-places if places < 0 else places), bottom = x.bottom, count, rest
    cdef Product scaled = Product(0, size_of(x.top))
    if places < 0:
        if not fits(bottom, scale):
            return False
        bottom *= scale
    elif fits(x.top, scale):
        scaled.low *= scale
    else:
        scaled = _product(scaled.low, scale)
    if scaled.high:
        rest = _divide(&scaled, bottom)
        count = scaled.low
    else:
        count = quotient(scaled.low, bottom)
        rest = scaled.low - count * bottom
    if scaled.high or count >> MOST_BITS:
        return False
    if rounding == HALF_AWAY:
        count += 2 * rest >= bottom
    elif rounding == HALF_EVEN:
        count += 2 * rest + (count & 1) > bottom
    else:
        count += rest != 0 and (rounding == DOWN) == (x.top < 0)
    if places < 0:
        if not fits(count, scale):
            return False
        count, scale = count * scale, 1
    out[0] = Fraction(-<wide>count if x.top < 0 else <wide>count, scale)
    return not _is_large(out[0])
