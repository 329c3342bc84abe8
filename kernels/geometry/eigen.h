// Eigenvectors of a symmetric 3 x 3 matrix by Jacobi rotations, which cope with equal and zero eigenvalues.
#pragma once
#include "../prelude.h"

template <class T> struct Symmetric {
    T xx;
    T yy;
    T zz;
    T xy;
    T xz;
    T yz;
    // Adds weight * v v'.
    INLINE void add_outer(Triple<T> v, T weight) {
        Triple<T> w = v * weight;
        xx += w.x * v.x;
        yy += w.y * v.y;
        zz += w.z * v.z;
        xy += w.x * v.y;
        xz += w.x * v.z;
        yz += w.y * v.z;
    }
};

// `axes` are the vectors of `values`, in no order, and are right-handed.
template <class T> struct Eigen {
    Triple<T> values;
    Matrix<T> axes;
};

template <class T> INLINE Eigen<T> eigen(Symmetric<T> m) {
    Matrix<T> axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    // Clears `pq` by turning axes p and q; r is the third.
    auto turn = [](T& pp, T& qq, T& pq, T& pr, T& qr, Triple<T>& p, Triple<T>& q) {
        if (!(fabs(pq) > (sizeof(T) == 4 ? T(1e-9) : T(1e-17)) * (fabs(pp) + fabs(qq)))) {
            return;
        }
        T ratio = (qq - pp) / (2 * pq);
        T t = copysign(T(1), ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
        T c = 1 / sqrt(t * t + 1);
        T s = t * c;
        T old_pr = pr;
        pp -= t * pq;
        qq += t * pq;
        pq = 0;
        pr = c * old_pr - s * qr;
        qr = s * old_pr + c * qr;
        Triple<T> old_p = p;
        p = old_p * c - q * s;
        q = old_p * s + q * c;
    };
    for (u32 sweep = 0; sweep < 5; sweep++) {
        turn(m.xx, m.yy, m.xy, m.xz, m.yz, axes.x, axes.y);
        turn(m.xx, m.zz, m.xz, m.xy, m.yz, axes.x, axes.z);
        turn(m.yy, m.zz, m.yz, m.xy, m.xz, axes.y, axes.z);
    }
    return {{m.xx, m.yy, m.zz}, axes};
}
