"""Traces a step inside the model's process, by interpreting its source over symbolic values.

It runs none of the model's code. It looks at the model's objects only as samples, and writes an
assumption for all that it concludes from one.
"""
