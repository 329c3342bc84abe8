// Lock-free disjoint sets. The higher root always hooks under the lower, so a set's root is its lowest member
// whatever the order of the joins.
#pragma once
#include "../prelude.h"

INLINE u32 find_root(u32* parents, u32 member) {
    u32 parent = atomic_load(parents + member);
    while (parent != member) {
        u32 above = atomic_load(parents + parent);
        if (above != parent) {
            atomic_store(parents + member, above);
        }
        member = parent;
        parent = above;
    }
    return member;
}

INLINE void unite(u32* parents, u32 a, u32 b) {
    for (;;) {
        a = find_root(parents, a);
        b = find_root(parents, b);
        if (a == b || atomic_swap_if(parents + most(a, b), most(a, b), least(a, b)) == most(a, b)) {
            return;
        }
    }
}
