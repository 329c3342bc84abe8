// A cube of cells around some points.
#pragma once
#include "../prelude.h"

// Cells are `(position - corner) * scale`.
SHARED_STRUCT(Cube, 4, Vec3 corner, float scale, i32 side);

INLINE Vec3 in_cells(const Cube& cube, Vec3 position) {
    return clamp((position - cube.corner) * cube.scale, all_three(0.f), all_three(cube.side - 1.f));
}
