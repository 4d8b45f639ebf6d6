"""`gt-aot record`. Its other half, in the model's processes, is `runtime/recorder`."""
