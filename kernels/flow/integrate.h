// What a particle carries, and the rules that advance it by one step.
// Flow kernels are built without automatic fusing, so that every kernel that takes a step rounds it alike.
#pragma once
#include "../prelude.h"

CONSTANT(EULER, 0);
CONSTANT(RK4, 1);
CONSTANT(RK45, 2);

// A position and, with GRADIENT, the columns of the flow map's gradient; or the rates of both.
template <class Real, bool GRADIENT> struct State {
    Triple<Real> position;
    Triple<Real> columns[GRADIENT ? 3 : 1];
    INLINE State plus(const State& rate, Real time) const {
        State sum = *this;
        sum.position = fused(rate.position, time, position);
        if (GRADIENT) {
            UNROLL
            for (u32 n = 0; n < 3; n++) {
                sum.columns[n] = fused(rate.columns[n], time, columns[n]);
            }
        }
        return sum;
    }
};

// The change of state over one step. `rate(state, fraction of the step)` evaluates the field.
template <class S, class Real, class Rate> INLINE S integrate(u32 method, const S& start, Real step, Rate rate) {
    S k = rate(start, Real(0));
    S sum = k;
    if (method == EULER) {
        return S{}.plus(k, step);
    }
    k = rate(start.plus(k, step / 2), Real(0.5));
    sum = sum.plus(k, 2);
    k = rate(start.plus(k, step / 2), Real(0.5));
    sum = sum.plus(k, 2);
    k = rate(start.plus(k, step), Real(1));
    sum = sum.plus(k, 1);
    return S{}.plus(sum, step * Real(1.0 / 6));
}

// The same by the pair of Dormand and Prince (1980): the change of fifth order, and its distance from that of fourth.
// Each stage's rate is added at once to the changes of all later stages. Those then move down a place, so one copy of
// the loop's body serves every stage, and no array is indexed by a variable, which would put it in slow memory.
template <class S, class Real, class Rate>
INLINE S integrate_with_error(const S& start, Real step, Real& error, Rate rate) {
    // For each stage: its time, its weight in the error, and its weights in the stages after it.
    static const Real table[7][8] = {
        {0, 71. / 57600, 1. / 5, 3. / 40, 44. / 45, 19372. / 6561, 9017. / 3168, 35. / 384},
        {1. / 5, 0, 9. / 40, -56. / 15, -25360. / 2187, -355. / 33},
        {3. / 10, -71. / 16695, 32. / 9, 64448. / 6561, 46732. / 5247, 500. / 1113},
        {4. / 5, 71. / 1920, -212. / 729, 49. / 176, 125. / 192},
        {8. / 9, -17253. / 339200, -5103. / 18656, -2187. / 6784},
        {1, 22. / 525, 11. / 84},
        {1, -1. / 40}};
    S changes[7] = {};
    S change = {};
    Triple<Real> difference = {};
    NO_UNROLL
    for (u32 stage = 0; stage < 7; stage++) {
        change = changes[0];
        S k = rate(start.plus(change, 1), table[stage][0]);
        difference += k.position * table[stage][1];
        UNROLL
        for (u32 later = 0; later < 6; later++) {
            changes[later] = changes[later + 1].plus(k, step * table[stage][2 + later]);
        }
    }
    error = length(difference) * fabs(step);
    return change;
}
