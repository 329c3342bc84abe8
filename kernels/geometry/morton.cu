// Keys along the Morton curve.
#include "cube.h"

INLINE u32 spread_bits(u32 bits) {
    bits = (bits | bits << 16) & 0x030000FF;
    bits = (bits | bits << 8) & 0x0300F00F;
    bits = (bits | bits << 4) & 0x030C30C3;
    return (bits | bits << 2) & 0x09249249;
}

// Ten bits of each coordinate of the Morton key, from bit `shift` up. `order` may be null.
KERNEL(cell_keys, Cube cube, const Vec3* positions, const u32* order, u32 shift, u32* keys) {
    UVec3 cell = in_cells(cube, positions[order ? order[i] : i]).as<u32>();
    keys[i] = spread_bits(cell.x >> shift & 1023) << 2 | spread_bits(cell.y >> shift & 1023) << 1 |
              spread_bits(cell.z >> shift & 1023);
}
