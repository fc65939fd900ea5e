"""Metrics, statistics, the ratchet and the decision. Pure."""
