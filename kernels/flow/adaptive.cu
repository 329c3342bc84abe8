// Advancing particles that each choose their own steps.
#include "advance.h"

TUNED_KERNEL(advance_adaptive_positions, 128, 4, Advance job) {
    advance<float, false>(job, i, baked_mesh<float>(job), {false, true});
}
TUNED_KERNEL(advance_adaptive, 128, 2, Advance job) { advance_any<float>(job, i, baked_mesh<float>(job), true); }
TUNED_KERNEL(advance_f64_adaptive, 128, 2, Advance job) { advance_any<double>(job, i, baked_mesh<double>(job), true); }
