// Moving elements by index. An element is `words` 32-bit words.
#include "../prelude.h"

KERNEL(gather_words, const u32* source, const u32* indices, u32 words, u32* gathered) {
    const u32* from = source + u64(indices[i]) * words;
    for (u32 word = 0; word < words; word++) {
        gathered[u64(i) * words + word] = from[word];
    }
}

// The same with a thread for each word, so that a warp reads and writes a wide element in one go.
KERNEL(gather_wide, const u32* source, const u32* indices, u32 words, u32* gathered) {
    gathered[i] = source[u64(indices[i / words]) * words + i % words];
}

KERNEL(invert_indices, const u32* indices, u32* new_indices) { new_indices[indices[i]] = i; }

KERNEL(count_up, u32* indices) { indices[i] = i; }
