// What lets one kernel text build for both back ends.
//
// A kernel is a struct of arguments with a body. nvcc wraps it in a grid launch, the host compiler in a loop over a
// range of indices. The build script reads the CONSTANT, SHARED_STRUCT, KERNEL and BLOCK_KERNEL declarations and writes
// their Rust twins, so each must start a line and list its fields as `type name`.
#pragma once
#include <math.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef int16_t i16;
typedef uint32_t u32;
typedef int32_t i32;
typedef unsigned long long u64;
typedef long long i64;

// Turns a list of up to twenty declarations into a struct's members.
#define MEMBERS(...) TWENTY_MEMBERS(__VA_ARGS__, , , , , , , , , , , , , , , , , , , , )
// clang-format off
#define TWENTY_MEMBERS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, ...) \
    a; b; c; d; e; f; g; h; i; j; k; l; m; n; o; p; q; r; s; t;
// clang-format on

#define CONSTANT(name, value) [[maybe_unused]] constexpr u32 name = value
#define SHARED_STRUCT(name, alignment, ...) \
    struct alignas(alignment) name {        \
        MEMBERS(__VA_ARGS__)                \
    }

CONSTANT(NONE, 0xFFFFFFFF);

#ifdef __CUDACC__
#include <cuda_fp16.h>
#define ON_GPU 1
#define INLINE __device__ __forceinline__
#define NOINLINE __device__ __noinline__
#define OUTLINED __device__ __noinline__
#define INLINED
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define SHARED __shared__
#define UNLIKELY(condition) __builtin_expect(condition, 0)

// The body runs once for each index `i`.
#define KERNEL(name, ...) TUNED_KERNEL(name, 256, 1, __VA_ARGS__)

// The same, in blocks of `threads`, with registers rationed so that `blocks` of them fit on a multiprocessor.
#define TUNED_KERNEL(name, threads, blocks, ...)                             \
    struct name##_args {                                                     \
        MEMBERS(__VA_ARGS__) INLINE void run(u32 i) const;                   \
    };                                                                       \
    extern "C" __global__ void __launch_bounds__(threads, blocks)            \
        name(const __grid_constant__ name##_args args, u32 first, u32 end) { \
        u32 i = first + blockIdx.x * threads + threadIdx.x;                  \
        if (i < end)                                                         \
            args.run(i);                                                     \
    }                                                                        \
    INLINE void name##_args::run(u32 i) const

// The body runs once for each index `block`: on a block of `threads` on the GPU, and on one thread on the host.
#define BLOCK_KERNEL(name, threads, ...)                                 \
    struct name##_args {                                                 \
        MEMBERS(__VA_ARGS__) INLINE void run(u32 block) const;           \
    };                                                                   \
    extern "C" __global__ void __launch_bounds__(threads)                \
        name(const __grid_constant__ name##_args args, u32 first, u32) { \
        args.run(first + blockIdx.x);                                    \
    }                                                                    \
    INLINE void name##_args::run(u32 block) const

// Shares the items 0..count among the block.
#define FOR_ITEMS(item, count) for (u32 item = threadIdx.x; item < (count); item += blockDim.x)

constexpr u32 ALL_LANES = 0xFFFFFFFF;
INLINE void sync_block() { __syncthreads(); }
INLINE bool is_block_leader() { return threadIdx.x == 0; }
INLINE bool any_lane(bool condition) { return __any_sync(ALL_LANES, condition); }
INLINE u32 count_bits(u32 word) { return __popc(word); }
INLINE u32 lowest_bit(u32 word) { return __ffs(word) - 1; }
INLINE u32 highest_bit(u32 word) { return 31 - __clz(word); }
INLINE u32 bits_of(float value) { return __float_as_uint(value); }
INLINE float float_of(u32 bits) { return __uint_as_float(bits); }
INLINE float from_half(u16 bits) { return __half2float(__ushort_as_half(bits)); }
INLINE u16 to_half(float value) { return __half_as_ushort(__float2half_rn(value)); }
INLINE float quick_exp(float value) { return __expf(value); }
INLINE float quick_log(float value) { return __logf(value); }
INLINE float inverse_sqrt(float value) { return rsqrtf(value); }

// Integer atomics only: their results do not depend on the order of threads. Each returns the old value.
template <class T> INLINE T atomic_add(T* at, T value) { return atomicAdd(at, value); }
template <class T> INLINE T block_add(T* in_shared, T value) { return atomicAdd(in_shared, value); }
template <class T> INLINE T atomic_min(T* at, T value) { return atomicMin(at, value); }
template <class T> INLINE T atomic_max(T* at, T value) { return atomicMax(at, value); }
INLINE u32 atomic_swap_if(u32* at, u32 expected, u32 value) { return atomicCAS(at, expected, value); }
INLINE u32 atomic_load(const u32* at) { return *(const volatile u32*)at; }
INLINE void atomic_store(u32* at, u32 value) { *(volatile u32*)at = value; }

// Folds every thread's value in a fixed order. Only the leader's result counts.
template <class T, class Fold> INLINE T block_fold(T value, Fold fold) {
    __shared__ T of_warp[32];
    for (u32 gap = 16; gap; gap /= 2) {
        value = fold(value, __shfl_down_sync(ALL_LANES, value, gap));
    }
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        of_warp[threadIdx.x / 32] = value;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        for (u32 warp = 1; warp < blockDim.x / 32; warp++) {
            value = fold(value, of_warp[warp]);
        }
    }
    return value;
}

#else
#define ON_GPU 0
#include "host_compilers.h"
// A member function that is not inlined on the GPU. Here it must be, or the two builds of it would be merged into one.
#define OUTLINED INLINE
#define SHARED

// The build script defines HOST_ENTRY. On x86-64 it compiles each kernel twice under two names, for any processor and
// for those with AVX2 and FMA, since without that instruction every fma is a call into the maths library.
#define HOST_LOOP(name, index, ...)                                                  \
    struct name##_args {                                                             \
        MEMBERS(__VA_ARGS__) INLINE void run(u32 index) const;                       \
    };                                                                               \
    extern "C" void HOST_ENTRY(name)(const name##_args* given, u32 first, u32 end) { \
        const name##_args args = *given;                                             \
        for (u32 index = first; index < end; index++)                                \
            args.run(index);                                                         \
    }                                                                                \
    INLINE void name##_args::run([[maybe_unused]] u32 index) const
#define KERNEL(name, ...) HOST_LOOP(name, i, __VA_ARGS__)
#define TUNED_KERNEL(name, threads, blocks, ...) HOST_LOOP(name, i, __VA_ARGS__)
#define BLOCK_KERNEL(name, threads, ...) HOST_LOOP(name, block, __VA_ARGS__)
#define FOR_ITEMS(item, count) for (u32 item = 0; item < (count); item++)

INLINE void sync_block() {}
INLINE bool is_block_leader() { return true; }
INLINE bool any_lane(bool condition) { return condition; }
INLINE u32 bits_of(float value) {
    u32 bits;
    memcpy(&bits, &value, 4);
    return bits;
}
INLINE float float_of(u32 bits) {
    float value;
    memcpy(&value, &bits, 4);
    return value;
}

// Kernels keep only finite values in halves, so infinities and NaN are not carried over.
INLINE float from_half(u16 bits) { return float_of((bits & 0x8000u) << 16 | (bits & 0x7FFFu) << 13) * 0x1p112f; }
INLINE u16 to_half(float value) {
    u32 wide = bits_of(fabsf(value) * 0x1p-112f);
    return (bits_of(value) >> 16 & 0x8000) | (wide + 0xFFF + (wide >> 13 & 1)) >> 13;
}
INLINE float quick_exp(float value) { return expf(value); }
INLINE float quick_log(float value) { return logf(value); }
INLINE float inverse_sqrt(float value) { return 1 / sqrtf(value); }

template <class T> INLINE T block_add(T* in_shared, T value) {
    T old = *in_shared;
    *in_shared += value;
    return old;
}
template <class T> INLINE T atomic_min(T* at, T value) {
    T old = atomic_load(at);
    while (value < old && !swap_if(at, old, value)) {
    }
    return old;
}
template <class T> INLINE T atomic_max(T* at, T value) {
    T old = atomic_load(at);
    while (value > old && !swap_if(at, old, value)) {
    }
    return old;
}
INLINE u32 atomic_swap_if(u32* at, u32 expected, u32 value) {
    swap_if(at, expected, value);
    return expected;
}

template <class T, class Fold> INLINE T block_fold(T value, Fold) { return value; }
#endif

template <class T> INLINE T least(T a, T b) { return b < a ? b : a; }
template <class T> INLINE T most(T a, T b) { return b > a ? b : a; }
#if ON_GPU
INLINE float least(float a, float b) { return fminf(a, b); }
INLINE float most(float a, float b) { return fmaxf(a, b); }
#endif
// NaN becomes `low`.
template <class T> INLINE T clamp(T value, T low, T high) { return least(high, most(low, value)); }
template <class T> INLINE void exchange(T& a, T& b) {
    T kept = a;
    a = b;
    b = kept;
}
template <class T> INLINE T block_sum(T value) {
    return block_fold(value, [](T a, T b) { return a + b; });
}

// How many of some sorted values are below `wanted`.
template <class T> INLINE u32 lower_bound(const T* sorted, u32 count, T wanted) {
    u32 low = 0;
    while (low < count) {
        u32 middle = low + (count - low) / 2;
        if (sorted[middle] < wanted) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

// Where a value is among some sorted ones, or NONE.
INLINE u32 index_in(const u32* sorted, u32 count, u32 wanted) {
    u32 index = lower_bound(sorted, count, wanted);
    return index < count && sorted[index] == wanted ? index : NONE;
}

#include "vectors.h"
