"""What the shims of an installed model run on. It is copied into the model, and needs NumPy alone.

These modules load in every process that uses the model, so they import as little as they can.
"""
