// What the host's compilers spell differently: Microsoft's, with clang-cl, on one side, and GCC and Clang on the other.
//
// INLINED follows a lambda's parameters. INDEPENDENT precedes a loop whose iterations do not touch each other's memory.
// Atomics are relaxed, and of 32 or 64 bits. `swap_if` leaves what it found in `expected`.
#pragma once

#ifdef _MSC_VER
#include <intrin.h>
#define INLINE __forceinline
#define NOINLINE static __declspec(noinline)
#ifdef __clang__
#define INLINED __attribute__((always_inline))
#define INDEPENDENT __pragma(clang loop vectorize(assume_safety))
#else
#define INLINED [[msvc::forceinline]]
#define INDEPENDENT __pragma(loop(ivdep))
#endif
#define UNROLL
#define NO_UNROLL
#define UNLIKELY(condition) (condition)

INLINE void prefetch([[maybe_unused]] const void* address) {
#ifdef _M_X64
    _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
#endif
}

// The intrinsic for this is an instruction that the baseline's processors may lack.
INLINE u32 count_bits(u32 word) {
    u32 pairs = word - (word >> 1 & 0x55555555);
    u32 nibbles = (pairs & 0x33333333) + (pairs >> 2 & 0x33333333);
    return ((nibbles + (nibbles >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}
INLINE u32 lowest_bit(u32 word) {
    unsigned long index;
    _BitScanForward(&index, word);
    return index;
}
INLINE u32 highest_bit(u32 word) {
    unsigned long index;
    _BitScanReverse(&index, word);
    return index;
}

template <class T> INLINE T atomic_load(const T* at) { return *static_cast<const volatile T*>(at); }
INLINE void atomic_store(u32* at, u32 value) { *static_cast<volatile u32*>(at) = value; }
template <class T> INLINE T atomic_add(T* at, T value) {
    if constexpr (sizeof(T) == 8) {
        return _InterlockedExchangeAdd64(reinterpret_cast<volatile i64*>(at), value);
    } else {
        return _InterlockedExchangeAdd(reinterpret_cast<volatile long*>(at), value);
    }
}
template <class T> INLINE bool swap_if(T* at, T& expected, T value) {
    T wanted = expected;
    if constexpr (sizeof(T) == 8) {
        expected = _InterlockedCompareExchange64(reinterpret_cast<volatile i64*>(at), value, wanted);
    } else {
        expected = _InterlockedCompareExchange(reinterpret_cast<volatile long*>(at), value, wanted);
    }
    return expected == wanted;
}

#else
#define INLINE inline __attribute__((always_inline))
#define NOINLINE static __attribute__((noinline))
#define INLINED __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#define NO_UNROLL _Pragma("GCC unroll 1")
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
#define UNLIKELY(condition) __builtin_expect(condition, 0)

INLINE void prefetch(const void* address) { __builtin_prefetch(address); }
INLINE u32 count_bits(u32 word) { return __builtin_popcount(word); }
INLINE u32 lowest_bit(u32 word) { return __builtin_ctz(word); }
INLINE u32 highest_bit(u32 word) { return 31 - __builtin_clz(word); }

template <class T> INLINE T atomic_load(const T* at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }
INLINE void atomic_store(u32* at, u32 value) { __atomic_store_n(at, value, __ATOMIC_RELAXED); }
template <class T> INLINE T atomic_add(T* at, T value) { return __atomic_fetch_add(at, value, __ATOMIC_RELAXED); }
template <class T> INLINE bool swap_if(T* at, T& expected, T value) {
    return __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}
#endif
