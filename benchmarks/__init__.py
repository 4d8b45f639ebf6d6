"""A regular package, since one that icon4py installs has this name and would win otherwise."""
