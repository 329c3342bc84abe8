// Keeping a texture in place through a collapse. The faces round a vertex fall into *wedges*, between its seams. Each
// wedge must take its new coordinates from a face on the collapsing edge, so a seam's vertices move only along it.
#pragma once
#include "ring.h"

SHARED_STRUCT(TexCoord, 8, float u, float v);

// Coordinates for each corner, and an image for each face. Both are null for a mesh without a texture.
SHARED_STRUCT(TextureMap, 8, TexCoord* coordinates, const u32* images);

INLINE bool operator==(TexCoord a, TexCoord b) { return a.u == b.u && a.v == b.v; }
INLINE float turn_of(TexCoord a, TexCoord b, TexCoord c) {
    return (b.u - a.u) * (c.v - a.v) - (b.v - a.v) * (c.u - a.u);
}

INLINE TexCoord coordinates_at(const Fans& mesh, const TextureMap& map, u32 face, u32 vertex) {
    return map.coordinates[corner_of(mesh, face, vertex)];
}

INLINE bool share_wedge(const Fans& mesh, const TextureMap& map, u32 face, u32 other, u32 vertex) {
    return map.images[face] == map.images[other] &&
           coordinates_at(mesh, map, face, vertex) == coordinates_at(mesh, map, other, vertex);
}

// The coordinates that a face's corner at the ring's centre gets at `target`. False if there are none, or two.
INLINE bool moved_coordinates(const Fans& mesh, const TextureMap& map, const Ring& ring, u32 face, u32 target,
                              TexCoord& moved) {
    bool is_found = false;
    for (u32 k = 0; k < ring.size; k++) {
        if (!ring.survives(k, target) && share_wedge(mesh, map, face, ring.faces[k], ring.center)) {
            TexCoord offered = coordinates_at(mesh, map, ring.faces[k], target);
            if (is_found && !(offered == moved)) {
                return false;
            }
            moved = offered;
            is_found = true;
        }
    }
    return is_found;
}

// The squared distance by which a collapse slides the picture, times the area; infinite if it tears or mirrors it.
INLINE float texture_error(const Fans& mesh, const TextureMap& map, const Ring& ring, u32 target) {
    float error = 0;
    for (u32 k = 0; k < ring.size; k++) {
        if (!ring.survives(k, target)) {
            continue;
        }
        u32 face = ring.faces[k];
        TexCoord moved = {};
        if (!moved_coordinates(mesh, map, ring, face, target, moved)) {
            return INFINITY;
        }
        TexCoord own = coordinates_at(mesh, map, face, ring.center);
        TexCoord first = coordinates_at(mesh, map, face, ring.neighbors[k]);
        TexCoord second = coordinates_at(mesh, map, face, ring.neighbors[k + 1]);
        float whole = turn_of(own, first, second);
        if (whole == 0) {
            continue;
        }
        if (turn_of(moved, first, second) / whole <= 0) {
            return INFINITY;
        }
        Vec3 to_first = offset_between(mesh, ring.center, ring.neighbors[k]);
        Vec3 to_second = offset_between(mesh, ring.center, ring.neighbors[k + 1]);
        Vec3 shown_at = (to_first * turn_of(own, moved, second) + to_second * turn_of(own, first, moved)) / whole;
        Vec3 slide = shown_at - offset_between(mesh, ring.center, target);
        error += dot(slide, slide) * length(cross(to_first, to_second));
    }
    return error;
}
