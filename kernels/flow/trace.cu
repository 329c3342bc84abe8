// Advancing particles through the flow: one thread a particle, many steps a launch.
#include "ends.h"
#include "step.h"

// `carry` is what rounding has dropped from `position` so far (Kahan's sum). `cell` is NONE once it has finished.
template <class Real> struct alignas(16) Particle { Triple<Real> position, carry; u32 cell, seed; };
CONSTANT(PARTICLE_BYTES, 32);
static_assert(sizeof(Particle<float>) == PARTICLE_BYTES && sizeof(Particle<double>) == 2 * PARTICLE_BYTES);

// A frame's velocities, and in double precision what `float` leaves over; that may be null.
SHARED_STRUCT(Frame, 8, const Vec3* velocities; const Vec3* remainders;);

template <class Real> INLINE CellFlow<Real> make_flow(const u32* c, Frame from, Frame to) {
    typedef Triple<Real> V;
    auto at = [&](Frame frame, u32 n) {
        V velocity = frame.velocities[c[n]].as<Real>();
        return frame.remainders ? velocity + frame.remainders[c[n]].as<Real>() : velocity;
    };
    V first = at(from, 0), change = at(to, 0) - first;
    auto slope = [&](u32 n) { return at(from, n) - first; };
    auto slope_change = [&](u32 n) { return at(to, n) - at(from, n) - change; };
    return {first, {slope(1), slope(2), slope(3)}, change, {slope_change(1), slope_change(2), slope_change(3)}};
}

KERNEL(bake_flows, const Tet* tets; Frame from; Frame to; u32 wide; u8* flows;) {
    if (wide) ((CellFlow<double>*)flows)[i] = make_flow<double>(tets[i].corners, from, to);
    else ((CellFlow<float>*)flows)[i] = make_flow<float>(tets[i].corners, from, to);
}

// Times at which to note positions, in order: `per_seed` of them for each seed, `stride` apart, so that a stride of
// zero shares one list. `next` counts each seed's notes so far. A particle stops at the first infinite time.
SHARED_STRUCT(Notes, 8, const double* times; u32* next; DVec3* positions; u32 per_seed; u32 stride;);

// `stretches` and `notes.times` are null unless they are wanted.
SHARED_STRUCT(Swarm, 8, CellTable table; End* ends; Stretch* stretches; Notes notes;);

template <class Real> INLINE void release(const Swarm& swarm, u32 seed, DVec3 point, u32 index, u8* particles) {
    Particle<Real> particle = {point.as<Real>(), {}, index, seed};
    particle.carry = (point - particle.position.template as<double>()).template as<Real>();
    ((Particle<Real>*)particles)[seed] = particle;
    swarm.ends[seed] = {point, 0, STATUS_OUTSIDE, 0};
    if (swarm.stretches) swarm.stretches[seed] = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, 0};
}

KERNEL(release_particles, Swarm swarm; const DVec3* seeds; const u32* cells; u8* particles;) {
    if (swarm.table.wide) release<double>(swarm, i, seeds[i], cells[i], particles);
    else release<float>(swarm, i, seeds[i], cells[i], particles);
}

// Equal steps between two frames. `step` is negative backward in time; `blend` runs from 0 at the earlier frame to 1.
// One launch takes the steps `first..end` of them. `total` is the whole duration on the last launch, else zero.
SHARED_STRUCT(Leg, 8, double elapsed; double step; double blend; double blend_step; double total;
              u32 first; u32 end; u32 steps_before; u32 method;);

// Particle `order[i]` of `from` becomes particle `i` of `to`. `keys` receives its cell, for the next regrouping.
SHARED_STRUCT(Advance, 8, Swarm swarm; Leg leg; const u8* flows; const u8* from; const u32* order; u8* to; u32* keys;
              u32* finished;);

template <class Real, bool STRETCH, bool NOTES> INLINE void advance(const Advance& job, u32 i) {
    typedef State<Real, STRETCH> S;
    const Leg& leg = job.leg;
    const Notes& notes = job.swarm.notes;
    Particle<Real> particle = ((const Particle<Real>*)job.from)[job.order[i]];
    S state = {particle.position};
    if (STRETCH) { UNROLL for (u32 n = 0; n < 3; n++) state.columns[n] = job.swarm.stretches[particle.seed].columns[n].template as<Real>(); }
    auto exact_position = [&] { return state.position.template as<double>() + particle.carry.template as<double>(); };
    const double* note_times = NOTES ? notes.times + u64(particle.seed) * notes.stride : nullptr;
    DVec3* noted = NOTES ? notes.positions + u64(particle.seed) * notes.per_seed : nullptr;
    u32 note = NOTES ? notes.next[particle.seed] : 0;
    auto note_time = [&] { return note < notes.per_seed ? note_times[note] : INFINITY; };
    double due = NOTES ? note_time() : 0;

    Walker<Real> walker = {cells_of<Real>(job.swarm.table), (const CellFlow<Real>*)job.flows};
    walker.enter(particle.cell);
    const Real step = leg.step, blend_step = leg.blend_step, first_blend = leg.blend;
    Real left_after = -1;
    u32 n = leg.first;
    while (n < leg.end && left_after < 0 && !(NOTES && due == INFINITY)) {
        Real blend = first_blend + Real(n) * blend_step, share = 1;
        u32 start_cell = walker.index;
        S change = integrate(leg.method, state, step, [&](const S& at, Real part) {
            // The previous step ended with a walk to this one's start.
            Triple<Real> weights = part == 0 ? walker.cell.weights(at.position) : walker.walk_to(at.position);
            return rate_in(walker.cell, walker.flow, weights, at, blend + blend_step * part);
        });
        walker.walk_to(state.position + (change.position + particle.carry));
        if (walker.lost) {
            auto move = careful_step(walker.cells, walker.flows, start_cell, leg.method, state, step, blend, blend_step);
            change = S{}.plus(move.change, share = move.share), walker.lost = false;
            walker.enter(move.cell);
            if (move.left) left_after = share;
        }
        if (NOTES) {
            double length = fabs(leg.step), begun = leg.elapsed + n * length;
            for (; due < begun + share * length; note++, due = note_time())
                noted[note] = exact_position() + change.position.template as<double>() * most((due - begun) / (share * length), 0.0);
        }
        Triple<Real> before = state.position, moved = change.position + particle.carry;
        change.position = moved;
        state = state.plus(change, 1);
        particle.carry = moved - (state.position - before);
        n++;
    }

    if (STRETCH) {
        // Scaling by a power of two changes no digit, so it does not matter where launches end.
        Stretch& stretch = job.swarm.stretches[particle.seed];
        int exponent;
        frexp(double(largest(absolute(state.columns[0]) + absolute(state.columns[1]) + absolute(state.columns[2]))), &exponent);
        UNROLL for (u32 c = 0; c < 3; c++) stretch.columns[c] = state.columns[c].template as<double>() * ldexp(1.0, -exponent);
        stretch.exponent += exponent;
    }
    particle.position = state.position, particle.cell = walker.index;
    if (left_after >= 0 || leg.total > 0 || (NOTES && due == INFINITY)) {
        double elapsed = left_after >= 0 ? leg.elapsed + (n - 1 + double(left_after)) * fabs(leg.step) : leg.total;
        job.swarm.ends[particle.seed] = {exact_position(), elapsed, left_after >= 0 ? STATUS_LEFT : STATUS_INSIDE, leg.steps_before + n};
        if (NOTES) for (; note < notes.per_seed; note++) noted[note] = exact_position();
        particle.cell = NONE;
        if (leg.total == 0) atomic_add(job.finished, 1u);
    }
    if (NOTES) notes.next[particle.seed] = note;
    ((Particle<Real>*)job.to)[i] = particle, job.keys[i] = particle.cell;
}

#ifndef TRACE_BLOCKS
#define TRACE_BLOCKS 5
#endif
TUNED_KERNEL(advance_positions, 128, TRACE_BLOCKS, Advance job;) { advance<float, false, false>(job, i); }
TUNED_KERNEL(advance_stretches, 128, 3, Advance job;) { advance<float, true, false>(job, i); }
TUNED_KERNEL(advance_noting, 128, 4, Advance job;) { advance<float, false, true>(job, i); }
TUNED_KERNEL(advance_wide_positions, 128, 2, Advance job;) { advance<double, false, false>(job, i); }
TUNED_KERNEL(advance_wide_stretches, 128, 2, Advance job;) { advance<double, true, false>(job, i); }
TUNED_KERNEL(advance_wide_noting, 128, 2, Advance job;) { advance<double, false, true>(job, i); }
