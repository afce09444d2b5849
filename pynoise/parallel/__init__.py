"""Ordered work on threads and on other processes."""
