/* What Cython cannot say portably: the widest integer, bit counts, powers of ten, a check on an index. */

#include <stdint.h>

/* WHYSO_NARROW gives any compiler the integers of one that has no 128-bit type, so that they can be tested. */
#if defined(__SIZEOF_INT128__) && !defined(WHYSO_NARROW)
typedef __int128 wide;
typedef unsigned __int128 uwide;
#define WIDE_BITS 128
#define high_word(x) ((int64_t)((x) >> 64))
#define from_words(low, high) ((wide)((uwide)(uint64_t)(high) << 64 | (uint64_t)(low)))
#else
typedef int64_t wide;
typedef uint64_t uwide;
#define WIDE_BITS 64
#define high_word(x) ((wide)(x) < 0 ? -1 : 0)
#define from_words(low, high) ((wide)(low))
#endif

/* Neither takes 0. */
#ifdef _MSC_VER
#include <intrin.h>
static inline int top_bit(uint64_t x) { unsigned long at; _BitScanReverse64(&at, x); return (int)at; }
static inline int bottom_bit(uint64_t x) { unsigned long at; _BitScanForward64(&at, x); return (int)at; }
#else
#define top_bit(x) (63 - __builtin_clzll(x))
#define bottom_bit(x) __builtin_ctzll(x)
#endif

static inline int bit_length(uwide x) {
    uint64_t high = (uint64_t)(x >> 32 >> 32);
    return high ? 65 + top_bit(high) : (uint64_t)x ? 1 + top_bit((uint64_t)x) : 0;
}

static inline int trailing_zeros(uwide x) {
    return (uint64_t)x ? bottom_bit((uint64_t)x) : 64 + bottom_bit((uint64_t)(x >> 32 >> 32));
}

/* Cython checks only memoryviews, and making those costs more than a whole small query. */
#ifdef WHYSO_CHECK_BOUNDS
#define CHECKS_BOUNDS 1
static inline Py_ssize_t checked(Py_ssize_t index, Py_ssize_t size) {
    if (index < 0 || index >= size) Py_FatalError("an index is out of bounds in the compiled evaluator");
    return index;
}
#else
#define CHECKS_BOUNDS 0
#define checked(index, size) (index)
#endif

static inline uwide ten_to(int exponent) {
    static const uint64_t powers[] = {
        1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000, 100000000000,
        1000000000000, 10000000000000, 100000000000000, 1000000000000000, 10000000000000000,
        100000000000000000, 1000000000000000000, 10000000000000000000u,
    };
    return (uwide)powers[checked(exponent / 2, 20)] * powers[checked(exponent - exponent / 2, 20)];
}
