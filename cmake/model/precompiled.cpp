// Precompiled once for each CPU level and fp-mode.
#include <gt_aot/kernel/cpu.hpp>
