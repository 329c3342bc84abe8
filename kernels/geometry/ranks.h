// Keeping the k best of many candidates, by squared distance and then by index.
#pragma once
#include "../prelude.h"

CONSTANT(MAX_NEIGHBORS, 128);
// Up to this many are kept in registers.
CONSTANT(FEW_NEIGHBORS, 16);

INLINE u64 rank_of(float squared, u32 index) { return u64(bits_of(squared)) << 32 | index; }
INLINE float squared_of(u64 rank) { return float_of(rank >> 32); }
constexpr u64 NO_RANK = u64(0x7F7FFFFF) << 32 | NONE;

// The same rounding for boxes and points, so that a box is never further than a point in it.
INLINE float squared_length(Vec3 d) { return fmaf(d.z, d.z, fmaf(d.y, d.y, d.x * d.x)); }

// What a search asks of any collector. `Self::worst` is the rank to beat, and `own` is never taken.
template <class Self> struct Collector {
    u32 own;
    INLINE u64 worst_rank() const { return static_cast<const Self*>(this)->worst(); }
    INLINE float reach() const { return squared_of(worst_rank()); }
    INLINE bool wants(float squared, const u32* lowest) const {
        return squared < reach() || (squared == reach() && *lowest < u32(worst_rank()));
    }
    INLINE void offer(float squared, u32 index) {
        if (rank_of(squared, index) < worst_rank() && index != own) {
            static_cast<Self*>(this)->insert(rank_of(squared, index));
        }
    }
};

// A sorted list. For fewer than K, the first places are taken by ranks that nothing beats.
template <u32 K> struct FewRanks : Collector<FewRanks<K>> {
    u64 ranks[K];
    INLINE FewRanks(u32 k, u32 own_index, u64 limit = NO_RANK) {
        this->own = own_index;
        UNROLL
        for (u32 n = 0; n < K; n++) {
            ranks[n] = n + k < K ? 0 : limit;
        }
    }
    INLINE u64 worst() const { return ranks[K - 1]; }
    INLINE void insert(u64 rank) {
#if ON_GPU
        bool before[K];
        UNROLL
        for (u32 n = 0; n < K; n++) {
            before[n] = rank < ranks[n];
        }
        UNROLL
        for (u32 n = K - 1; n > 0; n--) {
            ranks[n] = before[n - 1] ? ranks[n - 1] : before[n] ? rank : ranks[n];
        }
        if (before[0]) {
            ranks[0] = rank;
        }
#else
        u32 n = K - 1;
        for (; n && rank < ranks[n - 1]; n--) {
            ranks[n] = ranks[n - 1];
        }
        ranks[n] = rank;
#endif
    }
    INLINE void write(u32 k, u32* row) {
        UNROLL
        for (u32 n = 0; n < K; n++) {
            if (n + k >= K) {
                row[n + k - K] = u32(ranks[n]);
            }
        }
    }
};

// Lets `value` sink from `place` in a heap whose largest element is first.
template <class T> INLINE void sift_down(T* heap, u32 size, u32 index, T value) {
    for (u32 child; (child = 2 * index + 1) < size; index = child) {
        child += child + 1 < size && heap[child + 1] > heap[child];
        if (!(heap[child] > value)) {
            break;
        }
        heap[index] = heap[child];
    }
    heap[index] = value;
}

template <class T> INLINE void sort_heap(T* heap, u32 size) {
    for (; size > 1; size--) {
        T last = heap[size - 1];
        heap[size - 1] = heap[0];
        sift_down(heap, size - 1, 0, last);
    }
}

struct ManyRanks : Collector<ManyRanks> {
    u64* heap;
    u64 top;
    u32 size;
    INLINE ManyRanks(u64* storage, u32 k, u32 own_index) : heap(storage), top(NO_RANK), size(k) {
        own = own_index;
        for (u32 n = 0; n < k; n++) {
            heap[n] = NO_RANK;
        }
    }
    INLINE u64 worst() const { return top; }
    INLINE void insert(u64 rank) { sift_down(heap, size, 0, rank), top = heap[0]; }
    INLINE void write(u32 k, u32* row) {
        sort_heap(heap, k);
        for (u32 n = 0; n < k; n++) {
            row[n] = u32(heap[n]);
        }
    }
};
