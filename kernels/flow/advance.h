// Advancing one particle by many steps. Every precision, integrator and way of grouping goes through `advance`.
#pragma once
#include "ends.h"
#include "step.h"

// `carry` is what rounding has dropped from `position` so far (Kahan's sum). `cell` is NONE once it has finished.
template <class Real> struct alignas(16) Particle {
    Triple<Real> position;
    Triple<Real> carry;
    u32 cell;
    u32 seed;
};
CONSTANT(PARTICLE_BYTES, 32);
static_assert(sizeof(Particle<float>) == PARTICLE_BYTES && sizeof(Particle<double>) == 2 * PARTICLE_BYTES);

// Times at which to sample positions, in order: `per_seed` of them for each seed, `stride` apart, so that a stride of
// zero shares one list. `next` counts each seed's samples so far. A particle stops at the first infinite time.
SHARED_STRUCT(PathSamples, 8, const double* times, u32* next, DVec3* positions, u32 per_seed, u32 stride);

// An adaptive particle's own clock, the step that it will try next, and those that it has taken.
SHARED_STRUCT(StepState, 8, double elapsed, double step, u64 steps);

// Limits on adaptive steps. One that meets the boundary is shortened to `careful` before the boundary is believed.
SHARED_STRUCT(Control, 8, double tolerance, double shortest, double careful, double longest);

// A box, and the time that each seed's particle has spent in it so far.
SHARED_STRUCT(Residence, 8, DVec3 low, DVec3 high, double* times);

// `wraps` is how far periodic boundaries have moved each seed's particle. It, `gradients`, `samples.times`,
// `step_states` and `residence.times` are null unless they are wanted.
SHARED_STRUCT(ParticleState, 8, CellLocator locator, ParticleEnd* ends, FlowMapGradient* gradients, PathSamples samples,
              StepState* step_states, Control control, DVec3* wraps, Residence residence);

// The time from `elapsed` to `until`, between two frames, in equal steps. `step` is negative backward in time; `blend`
// runs from 0 at the earlier frame to 1. One launch takes the steps `first..end`, or tries that many adaptive ones.
// `last` says that a particle which gets to the end of the interval has finished.
SHARED_STRUCT(Interval, 8, double elapsed, double until, double step, double blend, double blend_step, u32 first,
              u32 end, u32 steps_before, u32 method, u32 last, u32 steps);

// Particle `order[i]` of `from` becomes particle `i` of `to`. `keys` receives its cell, for the next regrouping.
// `counts` gains the particles that finished early, and the adaptive ones that are not yet at the end of the interval.
SHARED_STRUCT(Advance, 8, ParticleState particle_state, Interval interval, const u8* flows, const u8* from,
              const u32* order, u8* to, u32* keys, u32* counts);

// Whether to keep an adaptive step of this length. Sets the next to try.
INLINE bool accept_step(const Control& control, StepState& step_state, double length, double error, bool lost) {
    if (lost) {
        step_state.step = least(step_state.step, most(length / 2, control.careful));
        return length <= 1.001 * control.careful;
    }
    float ratio = error / control.tolerance;
    bool accepted = ratio <= 1 || length <= 1.001 * control.shortest;
    // A step that a frame or a sample cut short says little about a whole one.
    if (!accepted || length >= 0.999 * step_state.step) {
        step_state.step =
            clamp(length * clamp(0.9f * powf(ratio, -0.2f), 0.2f, 5.f), control.shortest, control.longest);
    }
    return accepted;
}

// Scaling by a power of two changes no digit, so it does not matter where launches end.
template <class Real> INLINE void store_gradient(const Triple<Real>* columns, FlowMapGradient& gradient) {
    int exponent;
    frexp(double(largest(absolute(columns[0]) + absolute(columns[1]) + absolute(columns[2]))), &exponent);
    UNROLL
    for (u32 n = 0; n < 3; n++) {
        gradient.columns[n] = columns[n].template as<double>() * ldexp(1.0, -exponent);
    }
    gradient.exponent += exponent;
}

// The fraction of a segment that lies in the box.
INLINE double fraction_within(const Residence& box, DVec3 from, DVec3 motion) {
    double enter = 0;
    double leave = 1;
    UNROLL
    for (u32 axis = 0; axis < 3; axis++) {
        double to_low = box.low[axis] - from[axis];
        double to_high = box.high[axis] - from[axis];
        if (motion[axis] != 0) {
            enter = most(enter, least(to_low / motion[axis], to_high / motion[axis]));
            leave = least(leave, most(to_low / motion[axis], to_high / motion[axis]));
        } else if (to_low > 0 || to_high < 0) {
            return 0;
        }
    }
    return most(leave - enter, 0.0);
}

// What a launch does besides stepping. A tuned kernel gives constants, so that the rest is compiled away.
struct Extras {
    bool sampled;
    bool adaptive;
    bool residence;
};

// An adaptive step may span many cells.
constexpr u32 MOST_HOPS = 24;
constexpr u32 MOST_ADAPTIVE_HOPS = 200;

// Takes a particle on from the interval's step `first_step`, and stores it as number `i`.
template <class Real, bool GRADIENT, class Mesh>
INLINE void advance_from(const Advance& job, u32 i, Particle<Real> particle, u32 first_step, Mesh mesh,
                         const Extras extras) {
    typedef State<Real, GRADIENT> S;
    const Interval& interval = job.interval;
    const PathSamples& samples = job.particle_state.samples;

    S state = {particle.position};
    if (GRADIENT) {
        UNROLL
        for (u32 n = 0; n < 3; n++) {
            state.columns[n] = job.particle_state.gradients[particle.seed].columns[n].template as<Real>();
        }
    }
    auto wrapped_position = [&] { return state.position.template as<double>() + particle.carry.template as<double>(); };
    DVec3* wraps = job.particle_state.wraps;
    auto exact_position = [&] { return wraps ? wrapped_position() - wraps[particle.seed] : wrapped_position(); };

    const double* sample_times = extras.sampled ? samples.times + u64(particle.seed) * samples.stride : nullptr;
    DVec3* sampled = extras.sampled ? samples.positions + u64(particle.seed) * samples.per_seed : nullptr;
    u32 sample_index = extras.sampled ? samples.next[particle.seed] : 0;
    auto sample_time = [&] { return sample_index < samples.per_seed ? sample_times[sample_index] : INFINITY; };
    double due = extras.sampled ? sample_time() : 0;

    StepState step_state = extras.adaptive ? job.particle_state.step_states[particle.seed] : StepState{};
    Real step = interval.step;
    Real blend_step = interval.blend_step;
    Real first_blend = interval.blend;
    Real left_after = -1;
    u32 exit = NONE;
    Walker<Real, Mesh> walker = {mesh, extras.adaptive ? MOST_ADAPTIVE_HOPS : MOST_HOPS};
    walker.enter(particle.cell, first_blend);
    double length = fabs(interval.step);
    double begun = 0;
    double until = 0;
    u32 n = first_step;
    for (; n < interval.end && left_after < 0 && !(extras.sampled && due == INFINITY); n++) {
        Real blend = fma(Real(n), blend_step, first_blend);
        Real fraction = 1;
        if (extras.adaptive) {
            if (step_state.elapsed >= interval.until) {
                break;
            }
            // A long step is no straight line, so it ends on the next sample instead of passing it.
            begun = step_state.elapsed;
            until = least(interval.until, begun + step_state.step);
            if (extras.sampled) {
                while (due <= begun) {
                    sampled[sample_index] = exact_position();
                    sample_index++;
                    due = sample_time();
                }
                until = least(until, due);
            }
            double blend_rate = interval.blend_step / fabs(interval.step);
            length = until - begun;
            step = copysign(length, interval.step);
            blend = interval.blend + blend_rate * (begun - interval.elapsed);
            blend_step = blend_rate * length;
        }
        u32 start_cell = walker.cell_number();
        auto rate = [&](const S& at, Real part) INLINED {
            Real now = fma(blend_step, part, blend);
            // The previous step ended with a walk to this one's start.
            if (part != 0 || mesh.moves()) {
                walker.walk_to(at.position, now);
            }
            return walker.flow.rate(walker.cell, at, now);
        };
        Real error = 0;
        S change = extras.adaptive ? integrate_with_error(state, step, error, rate)
                                   : integrate(interval.method, state, step, rate);
        walker.walk_to(state.position + (change.position + particle.carry), blend + blend_step);
        if (extras.adaptive && !accept_step(job.particle_state.control, step_state, length, error, walker.lost)) {
            walker.enter(start_cell, blend);
            continue;
        }
        // The hint makes the compiler save registers round this call only, instead of all through the loop.
        if (UNLIKELY(walker.lost)) {
            auto move = careful_step(mesh.by_numbers(), start_cell, interval.method, state, step, blend, blend_step);
            fraction = move.fraction;
            change = S{}.plus(move.change, fraction);
            walker.enter(move.cell, blend + blend_step);
            exit = move.exit;
            if (exit != NONE) {
                left_after = fraction;
            }
            if (wraps) {
                DVec3 shifted = wrapped_position() + move.shift.template as<double>();
                wraps[particle.seed] += move.shift.template as<double>();
                state.position = shifted.as<Real>();
                particle.carry = (shifted - state.position.template as<double>()).template as<Real>();
            }
        }
        if (extras.residence) {
            const Residence& box = job.particle_state.residence;
            double within = fraction_within(box, wrapped_position(), change.position.template as<double>());
            box.times[particle.seed] += within * fraction * length;
        }
        if (extras.adaptive) {
            step_state.elapsed = until;
            step_state.steps++;
        }
        if (extras.sampled && !extras.adaptive) {
            begun = interval.elapsed + n * length;
            while (due < begun + fraction * length) {
                double along = most((due - begun) / (fraction * length), 0.0);
                sampled[sample_index] = exact_position() + change.position.template as<double>() * along;
                sample_index++;
                due = sample_time();
            }
        }
        Triple<Real> before = state.position;
        Triple<Real> moved = change.position + particle.carry;
        change.position = moved;
        state = state.plus(change, 1);
        particle.carry = moved - (state.position - before);
    }

    if (GRADIENT) {
        store_gradient(state.columns, job.particle_state.gradients[particle.seed]);
    }
    particle.position = state.position;
    particle.cell = walker.cell_number();
    bool left = left_after >= 0;
    bool at_end = extras.adaptive ? step_state.elapsed >= interval.until : interval.end == interval.steps;
    if (left || (interval.last && at_end) || (extras.sampled && due == INFINITY)) {
        double elapsed = interval.until;
        if (left) {
            elapsed = extras.adaptive ? begun + left_after * length
                                      : interval.elapsed + (n - 1 + double(left_after)) * length;
        }
        u32 steps = extras.adaptive ? u32(step_state.steps) : interval.steps_before + n;
        float residence = extras.residence ? job.particle_state.residence.times[particle.seed] : elapsed;
        job.particle_state.ends[particle.seed] =
            ParticleEnd{exact_position(), elapsed, left ? STATUS_LEFT : STATUS_INSIDE, steps, exit, residence};
        if (extras.sampled) {
            for (; sample_index < samples.per_seed; sample_index++) {
                sampled[sample_index] = exact_position();
            }
        }
        particle.cell = NONE;
        if (extras.adaptive || !(interval.last && at_end)) {
            atomic_add(job.counts, 1u);
        }
    } else if (extras.adaptive && !at_end) {
        atomic_add(job.counts + 1, 1u);
    }
    if (extras.adaptive) {
        job.particle_state.step_states[particle.seed] = step_state;
    }
    if (extras.sampled) {
        samples.next[particle.seed] = sample_index;
    }
    ((Particle<Real>*)job.to)[i] = particle;
    job.keys[i] = particle.cell;
}

template <class Real, bool GRADIENT, class Mesh>
INLINE void advance(const Advance& job, u32 i, Mesh mesh, const Extras extras) {
    Particle<Real> particle = ((const Particle<Real>*)job.from)[job.order[i]];
    advance_from<Real, GRADIENT>(job, i, particle, job.interval.first, mesh, extras);
}

template <class Real> INLINE BakedMesh<Real> baked_mesh(const Advance& job) {
    return {{job.particle_state.locator}, (const CellFlow<Real>*)job.flows};
}

// For the kernels that serve whatever is to be kept.
template <class Real, class Mesh> INLINE void advance_any(const Advance& job, u32 i, Mesh mesh, bool adaptive) {
    if (job.particle_state.gradients) {
        advance<Real, true>(job, i, mesh, {false, adaptive});
    } else {
        advance<Real, false>(job, i, mesh, {job.particle_state.samples.times != nullptr, adaptive});
    }
}
