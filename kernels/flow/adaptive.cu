// Advancing particles that each choose their own steps.
#include "advance.h"

TUNED_KERNEL(advance_adaptive, 128, 3, Advance job) { advance_any<float, false, true>(job, i); }
TUNED_KERNEL(advance_f64_adaptive, 128, 2, Advance job) { advance_any<double, false, true>(job, i); }
