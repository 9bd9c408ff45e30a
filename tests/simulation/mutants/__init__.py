"""Tests the simulation itself: each of these faults, planted alone in the core, must break an invariant."""
