"""Runs a job's steps, reads its data and judges its points. It needs Python 3.9, and no package."""
