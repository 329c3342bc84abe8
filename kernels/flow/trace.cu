// Releasing particles, and advancing them in equal steps: one thread a particle, many steps a launch.
#include "advance.h"

template <class Real> INLINE CellFlow<Real> make_flow(const CellLocator& locator, const FramePair& frames, u32 index) {
    typedef Triple<Real> V;
    const Cell<Real> cell = cells_of<Real>(locator)[index];
    Element<Real> element = Element<Real>::of({frames.elements.tets}, index);
    Polynomial<V> from = element.fit([&](u32 point) { return velocity_of<Real>(frames.from, point); });
    Polynomial<V> change = element.fit(
        [&](u32 point) { return velocity_of<Real>(frames.to, point) - velocity_of<Real>(frames.from, point); });
    return {from.first, element.gradient(from, cell, {}), change.first, element.gradient(change, cell, {})};
}

KERNEL(bake_flows, CellLocator locator, FramePair frames, u8* flows) {
    if (locator.is_f64) {
        ((CellFlow<double>*)flows)[i] = make_flow<double>(locator, frames, i);
    } else {
        ((CellFlow<float>*)flows)[i] = make_flow<float>(locator, frames, i);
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
    particle_state.ends[i] = {seeds[i], 0, STATUS_OUTSIDE, 0, NONE, 0};
    auto column = [&](u32 axis) { return along(axis, 1.0) - normal * normal[axis]; };
    if (particle_state.gradients) {
        particle_state.gradients[i] = {{column(0), column(1), column(2)}, 0};
    }
    if (particle_state.step_states) {
        particle_state.step_states[i] = {0, particle_state.control.careful, 0};
    }
}

template <class Real, bool GRADIENT> INLINE void advance_baked(const Advance& job, u32 i, bool sampled) {
    advance<Real, GRADIENT>(job, i, baked_mesh<Real>(job), {sampled});
}

TUNED_KERNEL(advance_positions, 128, 6, Advance job) { advance_baked<float, false>(job, i, false); }
TUNED_KERNEL(advance_gradients, 128, 3, Advance job) { advance_baked<float, true>(job, i, false); }
TUNED_KERNEL(advance_sampled, 128, 4, Advance job) { advance_baked<float, false>(job, i, true); }
TUNED_KERNEL(advance_f64, 128, 2, Advance job) { advance_any<double>(job, i, baked_mesh<double>(job), false); }
