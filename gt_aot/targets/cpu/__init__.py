"""The CPU, with OpenMP threads and SIMD lanes."""

from gt_aot.passes.advance_stores import advance_stores
from gt_aot.passes.block_columns import block_columns
from gt_aot.passes.distribute_loops import distribute_loops
from gt_aot.passes.extract_calls import extract_calls
from gt_aot.passes.hoist_bounds_checks import hoist_bounds_checks
from gt_aot.passes.hoist_invariant_divisions import hoist_invariant_divisions
from gt_aot.passes.if_convert import if_convert
from gt_aot.passes.peel_boundaries import peel_boundaries
from gt_aot.passes.prefetch_gathers import prefetch_gathers
from gt_aot.passes.tile_loops import tile_loops
from gt_aot.passes.unroll_and_jam import unroll_and_jam
from gt_aot.targets.cpu.costs import COSTS
from gt_aot.targets.cpu.printer import CpuPrinter
from gt_aot.targets.target import Target

CPU = Target(
    "cpu",
    COSTS,
    tuning=(
        unroll_and_jam,
        prefetch_gathers,
        tile_loops,
        block_columns,
        hoist_bounds_checks,
        peel_boundaries,
        hoist_invariant_divisions,
        extract_calls,
        if_convert,
        distribute_loops,
        if_convert,
    ),
    mapping=(),
    print=CpuPrinter.source_of,
    reordering=(advance_stores,),
)
