"""Where the supported versions of DaCe differ."""

import dace

NESTED_SEES_WHOLE_ARRAYS = hasattr(dace.nodes.NestedSDFG, "integrate_into_parent")
"""From 2.0.0b1 on, a nested SDFG indexes the whole outer array, and not its memlet's part."""
