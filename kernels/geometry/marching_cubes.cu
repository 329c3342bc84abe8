// Marching cubes (Lorensen and Cline, 1987) over bricks: count, scan, emit. A thread takes a row of eight cells
// along z. An edge's vertex belongs to the row of its lower node. Cells with a NaN corner give no triangles.
#include "bricks.h"

CONSTANT(CASE_BYTES, 16);

// A case lists its number of triangles, then their edges, each as 8 x axis + lower corner. Only the cells from
// `first_cell` to `last_cell` give triangles.
SHARED_STRUCT(Contour, 8, Bricks bricks, const float* values, const u8* cases, float iso, IVec3 first_cell,
              IVec3 last_cell);

struct Row {
    u32 brick;
    IVec3 first;
    IVec3 global;
    const float* values;
    // Bit z of each says that the node is above the iso-value; the four lines of nodes are indexed 2x + y.
    u32 above[4];
    u32 unknown[4];
    u32 cells;

    INLINE Row(const Contour& contour, u32 row) : brick(row / 64), first(owned_at(row % 64 * 8)) {
        global = contour.bricks.coords[brick] * 8 + first;
        values = contour.values + u64(brick) * BRICK_NODES + node_index(first);
        u32 any_unknown = 0;
        UNROLL
        for (u32 line = 0; line < 4; line++) {
            above[line] = unknown[line] = 0;
            UNROLL
            for (u32 z = 0; z < 9; z++) {
                float value = values[line / 2 * 81 + line % 2 * 9 + z];
                above[line] |= u32(value > contour.iso) << z;
                unknown[line] |= u32(value != value) << z;
            }
            any_unknown |= unknown[line];
        }
        IVec3 room = contour.last_cell - global;
        IVec3 early = contour.first_cell - global;
        u32 wanted = (1u << clamp(room.z + 1, 0, 8)) - 1;
        wanted &= ~((1u << clamp(early.z, 0, 8)) - 1);
        cells = room.x < 0 || room.y < 0 || early.x > 0 || early.y > 0 ? 0 : wanted & ~(any_unknown | any_unknown >> 1);
    }

    // Bit 8 x axis + z is set where that edge from node z crosses the surface.
    INLINE u32 crossings() const {
        auto between = [&](u32 other, u32 other_unknown) {
            return (above[0] ^ other) & ~(unknown[0] | other_unknown) & 255;
        };
        return between(above[2], unknown[2]) | between(above[1], unknown[1]) << 8 |
               between(above[0] >> 1, unknown[0] >> 1) << 16;
    }

    INLINE u32 case_of(u32 z) const {
        return (above[0] >> z & 3) | (above[1] >> z & 3) << 2 | (above[2] >> z & 3) << 4 | (above[3] >> z & 3) << 6;
    }

    // Whether the bricks that own the vertices of a cell are all there. Where the bricks end, so does the surface.
    INLINE bool has_owners(const Bricks& bricks, const u8* edges, u32 z) const {
        if (first.x < 7 && first.y < 7 && z < 7) {
            return true;
        }
        for (u32 n = 1; n <= 3u * edges[0]; n++) {
            if (owner_of(bricks, brick, first + along(2, i32(z)) + corner_at(edges[n] % 8)) == NONE) {
                return false;
            }
        }
        return true;
    }
};

KERNEL(contour_count, Contour contour, u32* crossings, u32* vertex_counts, u32* triangle_counts) {
    Row row(contour, i);
    u32 triangles = 0;
    for (u32 z = 0; z < 8; z++) {
        const u8* edges = contour.cases + row.case_of(z) * CASE_BYTES;
        if (row.cells >> z & 1 && row.has_owners(contour.bricks, edges, z)) {
            triangles += edges[0];
        }
    }
    crossings[i] = row.crossings();
    vertex_counts[i] = count_bits(row.crossings());
    triangle_counts[i] = triangles;
}

// Vertices are in cells.
KERNEL(contour_emit, Contour contour, const u32* crossings, const u32* first_vertices, const u32* first_triangles,
       Vec3* vertices, u32* corners) {
    if (!crossings[i] && first_triangles[i] == first_triangles[i + 1]) {
        return;
    }
    Row row(contour, i);
    Vec3* vertex = vertices + first_vertices[i];
    for (u32 left = crossings[i]; left; left &= left - 1) {
        u32 axis = lowest_bit(left) / 8;
        u32 z = lowest_bit(left) % 8;
        float from = row.values[z];
        float to = row.values[z + node_index(along(axis, 1))];
        // Kept off the nodes, so that no two vertices coincide.
        float fraction = clamp((contour.iso - from) / (to - from), 0.004f, 0.996f);
        *vertex++ = (row.global + along(2, i32(z))).as<float>() + along(axis, fraction);
    }
    u32* corner = corners + 3 * u64(first_triangles[i]);
    for (u32 z = 0; z < 8; z++) {
        const u8* edges = contour.cases + row.case_of(z) * CASE_BYTES;
        if (!(row.cells >> z & 1) || !row.has_owners(contour.bricks, edges, z)) {
            continue;
        }
        for (u32 n = 1; n <= 3u * edges[0]; n++) {
            IVec3 node = row.first + along(2, i32(z)) + corner_at(edges[n] % 8);
            u32 other = owner_of(contour.bricks, row.brick, node) * 64 + owned_index(node) / 8;
            u32 bit = edges[n] / 8 * 8 + (node.z & 7);
            *corner++ = first_vertices[other] + count_bits(crossings[other] & ((1u << bit) - 1));
        }
    }
}
