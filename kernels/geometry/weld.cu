// Finds equal positions through a hash table. A slot ends up with the lowest index of its position, whichever came
// first.
#include "../prelude.h"

// The table's length is a power of two, and at least twice the number of positions.
SHARED_STRUCT(PositionTable, 8, const Vec3* positions, u32* slots, u32 mask);

INLINE u32 first_slot(const PositionTable& table, Vec3 position) {
    u32 hash = 0;
    for (u32 axis = 0; axis < 3; axis++) {
        // Adding zero makes -0 equal to 0.
        hash = (hash ^ bits_of(position[axis] + 0.f)) * 0x9E3779B1u;
        hash ^= hash >> 15;
    }
    return hash & table.mask;
}

KERNEL(weld_insert, PositionTable table, u32* own_slots) {
    Vec3 position = table.positions[i];
    for (u32 slot = first_slot(table, position);; slot = (slot + 1) & table.mask) {
        u32 holder = atomic_swap_if(table.slots + slot, NONE, i);
        if (holder == NONE || table.positions[holder] == position) {
            if (holder != NONE) {
                atomic_min(table.slots + slot, i);
            }
            own_slots[i] = slot;
            return;
        }
    }
}

KERNEL(flag_distinct_corners, const UVec3* triangles, u8* flags) {
    UVec3 corners = triangles[i];
    flags[i] = corners.x != corners.y && corners.y != corners.z && corners.z != corners.x;
}
