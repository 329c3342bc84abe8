// Advancing one particle by many steps. Every precision, integrator and way of grouping goes through `advance`.
#pragma once
#include "ends.h"
#include "step.h"

// `carry` is what rounding has dropped from `position` so far (Kahan's sum). `cell` is NONE once it has finished.
template <class Real> struct alignas(16) Particle {
    Triple<Real> position, carry;
    u32 cell, seed;
};
CONSTANT(PARTICLE_BYTES, 32);
static_assert(sizeof(Particle<float>) == PARTICLE_BYTES && sizeof(Particle<double>) == 2 * PARTICLE_BYTES);

// Times at which to note positions, in order: `per_seed` of them for each seed, `stride` apart, so that a stride of
// zero shares one list. `next` counts each seed's notes so far. A particle stops at the first infinite time.
SHARED_STRUCT(Notes, 8, const double* times; u32* next; DVec3* positions; u32 per_seed; u32 stride;);

// An adaptive particle's own clock, the step that it will try next, and those that it has taken.
SHARED_STRUCT(Pace, 8, double elapsed; double step; u64 steps;);

// Limits on adaptive steps. One that meets the boundary is shortened to `careful` before the boundary is believed.
SHARED_STRUCT(Control, 8, double tolerance; double shortest; double careful; double longest;);

// `stretches`, `notes.times` and `paces` are null unless they are wanted.
SHARED_STRUCT(Swarm, 8, CellTable table; End* ends; Stretch* stretches; Notes notes; Pace* paces; Control control;);

// The time from `elapsed` to `until`, between two frames, in equal steps. `step` is negative backward in time; `blend`
// runs from 0 at the earlier frame to 1. One launch takes the steps `first..end`, or tries that many adaptive ones.
// `last` says that a particle which gets to the end of the leg has finished.
SHARED_STRUCT(Leg, 8, double elapsed; double until; double step; double blend; double blend_step; u32 first; u32 end;
              u32 steps_before; u32 method; u32 last; u32 steps;);

// Particle `order[i]` of `from` becomes particle `i` of `to`. `keys` receives its cell, for the next regrouping.
// `counts` gains the particles that finished early, and the adaptive ones that are not yet at the end of the leg.
SHARED_STRUCT(Advance, 8, Swarm swarm; Leg leg; const u8* flows; const u8* from; const u32* order; u8* to; u32* keys;
              u32* counts;);

// Whether to keep an adaptive step of this length. Sets the next to try.
INLINE bool accept_step(const Control& control, Pace& pace, double length, double error, bool lost) {
    if (lost) {
        pace.step = least(pace.step, most(length / 2, control.careful));
        return length <= 1.001 * control.careful;
    }
    float ratio = error / control.tolerance;
    bool accepted = ratio <= 1 || length <= 1.001 * control.shortest;
    // A step that a frame or a note cut short says little about a whole one.
    if (!accepted || length >= 0.999 * pace.step)
        pace.step = clamp(length * clamp(0.9f * powf(ratio, -0.2f), 0.2f, 5.f), control.shortest, control.longest);
    return accepted;
}

// Scaling by a power of two changes no digit, so it does not matter where launches end.
template <class Real> INLINE void store_stretch(const Triple<Real>* columns, Stretch& stretch) {
    int exponent;
    frexp(double(largest(absolute(columns[0]) + absolute(columns[1]) + absolute(columns[2]))), &exponent);
    UNROLL for (u32 n = 0; n < 3; n++) stretch.columns[n] = columns[n].template as<double>() * ldexp(1.0, -exponent);
    stretch.exponent += exponent;
}

template <class Real, bool STRETCH, bool NOTES, bool STAGED = false, bool ADAPTIVE = false>
INLINE void advance(const Advance& job, u32 i, Staged<Real> staged = {}) {
    typedef State<Real, STRETCH> S;
    const Leg& leg = job.leg;
    const Notes& notes = job.swarm.notes;
    Particle<Real> particle = ((const Particle<Real>*)job.from)[job.order[i]];
    S state = {particle.position};
    if (STRETCH) {
        UNROLL for (u32 n = 0; n < 3; n++) state.columns[n] = job.swarm.stretches[particle.seed].columns[n].template as<Real>();
    }
    auto exact_position = [&] { return state.position.template as<double>() + particle.carry.template as<double>(); };

    const double* note_times = NOTES ? notes.times + u64(particle.seed) * notes.stride : nullptr;
    DVec3* noted = NOTES ? notes.positions + u64(particle.seed) * notes.per_seed : nullptr;
    u32 note = NOTES ? notes.next[particle.seed] : 0;
    auto note_time = [&] { return note < notes.per_seed ? note_times[note] : INFINITY; };
    double due = NOTES ? note_time() : 0;

    Walker<Real, STAGED> walker = {cells_of<Real>(job.swarm.table), (const CellFlow<Real>*)job.flows, staged};
    walker.enter(particle.cell);
    Pace pace = ADAPTIVE ? job.swarm.paces[particle.seed] : Pace{};
    Real step = leg.step, blend_step = leg.blend_step, first_blend = leg.blend, left_after = -1;
    double length = fabs(leg.step), begun = 0, until = 0;
    u32 n = leg.first;
    for (; n < leg.end && left_after < 0 && !(NOTES && due == INFINITY); n++) {
        Real blend = fma(Real(n), blend_step, first_blend), share = 1;
        if (ADAPTIVE) {
            if (pace.elapsed >= leg.until) break;
            // A long step is no straight line, so it ends on the next note instead of passing it.
            begun = pace.elapsed, until = least(leg.until, begun + pace.step);
            if (NOTES) for (; due <= begun; note++, due = note_time()) noted[note] = exact_position();
            if (NOTES) until = least(until, due);
            double blend_rate = leg.blend_step / fabs(leg.step);
            length = until - begun, step = copysign(length, leg.step);
            blend = leg.blend + blend_rate * (begun - leg.elapsed), blend_step = blend_rate * length;
        }
        u32 start_cell = walker.number_in_mesh();
        auto rate = [&](const S& at, Real part) INLINED {
            // The previous step ended with a walk to this one's start.
            Triple<Real> weights = part == 0 ? walker.cell.weights(at.position) : walker.walk_to(at.position);
            return rate_in(walker.cell, walker.flow, weights, at, fma(blend_step, part, blend));
        };
        Real error = 0;
        S change = ADAPTIVE ? integrate_with_error(state, step, error, rate) : integrate(leg.method, state, step, rate);
        walker.walk_to(state.position + (change.position + particle.carry));
        if (ADAPTIVE && !accept_step(job.swarm.control, pace, length, error, walker.lost)) {
            walker.lost = false, walker.enter(start_cell);
            continue;
        }
        if (walker.lost) {
            auto move = careful_step(walker.cells, walker.flows, start_cell, leg.method, state, step, blend, blend_step);
            change = S{}.plus(move.change, share = move.share), walker.lost = false;
            walker.enter(move.cell);
            if (move.left) left_after = share;
        }
        if (ADAPTIVE) pace.elapsed = until, pace.steps++;
        if (NOTES && !ADAPTIVE) {
            begun = leg.elapsed + n * length;
            for (; due < begun + share * length; note++, due = note_time())
                noted[note] = exact_position() + change.position.template as<double>() * most((due - begun) / (share * length), 0.0);
        }
        Triple<Real> before = state.position, moved = change.position + particle.carry;
        change.position = moved;
        state = state.plus(change, 1);
        particle.carry = moved - (state.position - before);
    }

    if (STRETCH) store_stretch(state.columns, job.swarm.stretches[particle.seed]);
    particle.position = state.position, particle.cell = walker.number_in_mesh();
    bool left = left_after >= 0, at_end = ADAPTIVE ? pace.elapsed >= leg.until : leg.end == leg.steps;
    if (left || (leg.last && at_end) || (NOTES && due == INFINITY)) {
        double exit = ADAPTIVE ? begun + left_after * length : leg.elapsed + (n - 1 + double(left_after)) * length;
        
        job.swarm.ends[particle.seed] = {exact_position(), left ? exit : leg.until, left ? STATUS_LEFT : STATUS_INSIDE,
                                         ADAPTIVE ? u32(pace.steps) : leg.steps_before + n};
        if (NOTES) for (; note < notes.per_seed; note++) noted[note] = exact_position();
        particle.cell = NONE;
        if (ADAPTIVE || !(leg.last && at_end)) atomic_add(job.counts, 1u);
    } else if (ADAPTIVE && !at_end) {
        atomic_add(job.counts + 1, 1u);
    }
    if (ADAPTIVE) job.swarm.paces[particle.seed] = pace;
    if (NOTES) notes.next[particle.seed] = note;
    ((Particle<Real>*)job.to)[i] = particle, job.keys[i] = particle.cell;
}

// For the kernels that serve whatever is to be kept.
template <class Real, bool STAGED, bool ADAPTIVE>
INLINE void advance_any(const Advance& job, u32 i, Staged<Real> staged = {}) {
    if (job.swarm.stretches) advance<Real, true, false, STAGED, ADAPTIVE>(job, i, staged);
    else if (job.swarm.notes.times) advance<Real, false, true, STAGED, ADAPTIVE>(job, i, staged);
    else advance<Real, false, false, STAGED, ADAPTIVE>(job, i, staged);
}
