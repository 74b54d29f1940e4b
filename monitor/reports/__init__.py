"""Briefings and evidence reports."""
