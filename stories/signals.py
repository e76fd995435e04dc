"""Signals for the apps above this one. Each is sent inside the transaction that causes it."""

from django.dispatch import Signal

simulation_rewinding = Signal()  # Sends simulation and to_turn, before entries are deleted.
simulation_rewound = Signal()  # Sends simulation.
entries_restored = Signal()  # Sends memories, which are no longer set aside.
