// Releasing particles, and advancing them in equal steps: one thread a particle, many steps a launch.
#include "advance.h"

// A frame's velocities, and in double precision what `float` leaves over; that may be null.
SHARED_STRUCT(Frame, 8, const Vec3* velocities, const Vec3* remainders);

template <class Real> INLINE CellFlow<Real> make_flow(const u32* c, Frame from, Frame to) {
    typedef Triple<Real> V;
    auto at = [&](Frame frame, u32 n) {
        V velocity = frame.velocities[c[n]].as<Real>();
        return frame.remainders ? velocity + frame.remainders[c[n]].as<Real>() : velocity;
    };
    V first = at(from, 0);
    V change = at(to, 0) - first;
    auto slope = [&](u32 n) { return at(from, n) - first; };
    auto slope_change = [&](u32 n) { return at(to, n) - at(from, n) - change; };
    return {first, {slope(1), slope(2), slope(3)}, change, {slope_change(1), slope_change(2), slope_change(3)}};
}

KERNEL(bake_flows, const Tet* tets, Frame from, Frame to, u32 is_f64, u8* flows) {
    if (is_f64) {
        ((CellFlow<double>*)flows)[i] = make_flow<double>(tets[i].corners, from, to);
    } else {
        ((CellFlow<float>*)flows)[i] = make_flow<float>(tets[i].corners, from, to);
    }
}

template <class Real> INLINE void release(u32 seed, DVec3 point, u32 index, u8* particles) {
    Particle<Real> particle = {point.as<Real>(), {}, index, seed};
    particle.carry = (point - particle.position.template as<double>()).template as<Real>();
    ((Particle<Real>*)particles)[seed] = particle;
}

// A flat flow has a `normal`, and its gradient starts as the projection onto its plane.
KERNEL(release_particles, ParticleState particle_state, const DVec3* seeds, const u32* cells, DVec3 normal,
       u8* particles) {
    if (particle_state.locator.is_f64) {
        release<double>(i, seeds[i], cells[i], particles);
    } else {
        release<float>(i, seeds[i], cells[i], particles);
    }
    particle_state.ends[i] = {seeds[i], 0, STATUS_OUTSIDE, 0};
    auto column = [&](u32 axis) { return along(axis, 1.0) - normal * normal[axis]; };
    if (particle_state.gradients) {
        particle_state.gradients[i] = {{column(0), column(1), column(2)}, 0};
    }
    if (particle_state.step_states) {
        particle_state.step_states[i] = {0, particle_state.control.careful, 0};
    }
}

TUNED_KERNEL(advance_positions, 128, 6, Advance job) { advance<float, false, false>(job, i); }
TUNED_KERNEL(advance_gradients, 128, 3, Advance job) { advance<float, true, false>(job, i); }
TUNED_KERNEL(advance_sampled, 128, 4, Advance job) { advance<float, false, true>(job, i); }
TUNED_KERNEL(advance_f64_positions, 128, 2, Advance job) { advance<double, false, false>(job, i); }
TUNED_KERNEL(advance_f64_gradients, 128, 2, Advance job) { advance<double, true, false>(job, i); }
TUNED_KERNEL(advance_f64_sampled, 128, 2, Advance job) { advance<double, false, true>(job, i); }
