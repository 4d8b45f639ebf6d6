"""What runs in a model's processes under `gt-aot record`. Their Python need not have gt-aot."""
