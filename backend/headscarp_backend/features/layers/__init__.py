"""Layers: a project's inputs, from their upload to their stored versions."""
