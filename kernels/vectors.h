// Small vectors and matrices. The named types have the layouts of glam's types of the same names.
#pragma once

template <class T> struct Triple {
    T x, y, z;
    // Selects rather than indexes, so that a vector stays in registers.
    INLINE T operator[](u32 axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    template <class U> INLINE Triple<U> as() const { return {U(x), U(y), U(z)}; }
};
typedef Triple<float> Vec3;
typedef Triple<double> DVec3;
typedef Triple<u32> UVec3;
typedef Triple<i32> IVec3;

struct alignas(16) Vec4 {
    float x, y, z, w;
    INLINE Vec3 xyz() const { return {x, y, z}; }
};
INLINE Vec4 extend(Vec3 v, float w) { return {v.x, v.y, v.z, w}; }

template <class T> INLINE Triple<T> operator+(Triple<T> a, Triple<T> b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
template <class T> INLINE Triple<T> operator-(Triple<T> a, Triple<T> b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
template <class T> INLINE Triple<T> operator-(Triple<T> a) { return {-a.x, -a.y, -a.z}; }
template <class T> INLINE Triple<T> operator*(Triple<T> a, Triple<T> b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
template <class T> INLINE Triple<T> operator*(Triple<T> a, T s) { return {a.x * s, a.y * s, a.z * s}; }
template <class T> INLINE Triple<T> operator/(Triple<T> a, T s) { return {a.x / s, a.y / s, a.z / s}; }
template <class T> INLINE void operator+=(Triple<T>& a, Triple<T> b) { a = a + b; }
template <class T> INLINE bool operator==(Triple<T> a, Triple<T> b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
template <class T> INLINE Triple<T> all_three(T s) { return {s, s, s}; }
template <class T> INLINE Triple<T> along(u32 axis, T s) {
    return {axis == 0 ? s : 0, axis == 1 ? s : 0, axis == 2 ? s : 0};
}
template <class T> INLINE T dot(Triple<T> a, Triple<T> b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
template <class T> INLINE T length(Triple<T> a) { return sqrt(dot(a, a)); }
template <class T> INLINE Triple<T> cross(Triple<T> a, Triple<T> b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
template <class T> INLINE Triple<T> least(Triple<T> a, Triple<T> b) {
    return {least(a.x, b.x), least(a.y, b.y), least(a.z, b.z)};
}
template <class T> INLINE Triple<T> most(Triple<T> a, Triple<T> b) {
    return {most(a.x, b.x), most(a.y, b.y), most(a.z, b.z)};
}
template <class T> INLINE T smallest(Triple<T> a) { return least(a.x, least(a.y, a.z)); }
template <class T> INLINE T largest(Triple<T> a) { return most(a.x, most(a.y, a.z)); }
template <class T> INLINE Triple<T> absolute(Triple<T> a) { return most(a, -a); }
template <class T> INLINE u32 largest_axis(Triple<T> a) { return a.x >= a.y && a.x >= a.z ? 0 : a.y >= a.z ? 1 : 2; }
template <class T> INLINE Triple<T> mix(Triple<T> a, Triple<T> b, T t) { return a + (b - a) * t; }
// a x s + b with one rounding, whatever the compiler would choose.
template <class T> INLINE Triple<T> fused(Triple<T> a, T s, Triple<T> b) {
    return {fma(a.x, s, b.x), fma(a.y, s, b.y), fma(a.z, s, b.z)};
}
template <class T> INLINE T fused_dot(Triple<T> a, Triple<T> b) { return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x)); }

// Zero for a vector with no direction. Scaling first keeps the squares of tiny and huge vectors in range.
template <class T> INLINE Triple<T> unit(Triple<T> a) {
    T scale = largest(absolute(a));
    Triple<T> scaled = a / scale;
    T size = length(scaled);
    return size > 0 ? scaled / size : all_three(T(0));
}

// Three vectors; the user says whether they are rows or columns.
template <class T> using Matrix = Triple<Triple<T>>;
template <class T> INLINE Triple<T> rows_times(const Matrix<T>& rows, Triple<T> v) {
    return {dot(rows.x, v), dot(rows.y, v), dot(rows.z, v)};
}
template <class T> INLINE Triple<T> columns_times(const Matrix<T>& columns, Triple<T> v) {
    return columns.x * v.x + columns.y * v.y + columns.z * v.z;
}

SHARED_STRUCT(Aabb, 4, Vec3 low, Vec3 high);
INLINE Aabb empty_box() { return {all_three(INFINITY), all_three(-INFINITY)}; }
INLINE Aabb join(Aabb a, Aabb b) { return {least(a.low, b.low), most(a.high, b.high)}; }
// From a point to the nearest point of a box; zero inside.
INLINE Vec3 gap(Aabb box, Vec3 p) { return most(most(box.low - p, p - box.high), all_three(0.f)); }

// Colours are bytes in the order red, green, blue, alpha.
INLINE Vec3 unpack_color(u32 color) { return {float(color & 255), float(color >> 8 & 255), float(color >> 16 & 255)}; }
INLINE u32 pack_color(Vec3 color) {
    UVec3 bytes = (clamp(color, all_three(0.f), all_three(255.f)) + all_three(0.5f)).as<u32>();
    return bytes.x | bytes.y << 8 | bytes.z << 16 | 255u << 24;
}
