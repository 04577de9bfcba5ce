"""Poses and labels that were made elsewhere."""
