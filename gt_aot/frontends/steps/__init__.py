"""Steps: from the trace that `gt-aot record` wrote, and the built stencils, to a `Step`."""
