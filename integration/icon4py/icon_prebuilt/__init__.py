"""Receives the compiled programs of icon4py, as `icon_prebuilt.aot`."""
