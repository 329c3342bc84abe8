// Advancing particles through quadratic or moving cells, or with a clock for a region. These kernels serve every case
// with one text, and the plain ones are the faster for not having to.
#include "advance.h"

template <class Real> INLINE void advance_generally(const Advance& job, const FramePair& frames, u32 i) {
    const ParticleState& kept = job.particle_state;
    GeneralMesh<Real> mesh = {{kept.locator, &frames}};
    Extras extras = {kept.samples.times != nullptr, kept.step_states != nullptr, kept.residence.times != nullptr};
    if (kept.gradients) {
        advance<Real, true>(job, i, mesh, extras);
    } else {
        advance<Real, false>(job, i, mesh, extras);
    }
}

TUNED_KERNEL(advance_general, 128, 3, Advance job, FramePair frames) { advance_generally<float>(job, frames, i); }
TUNED_KERNEL(advance_f64_general, 128, 2, Advance job, FramePair frames) { advance_generally<double>(job, frames, i); }
