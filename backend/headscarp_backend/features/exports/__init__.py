"""Exports of a run's classes and report, and the PDF rendering that reports and site sheets share."""
