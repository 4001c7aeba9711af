"""Readers for uploaded files. Each layer gets an audit of what was read, assumed, repaired and dropped."""
