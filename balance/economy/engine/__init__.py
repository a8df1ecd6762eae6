"""Plays a colony. `layout` turns its rules into tables, on which `kernels` work."""
