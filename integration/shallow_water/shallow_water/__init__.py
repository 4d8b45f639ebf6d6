"""Rotating shallow water on a doubly periodic plane, under columns of vapour and cloud.

Units make gravity, the mean depth and the Coriolis parameter 1. The plane is 2π on each side.
"""
