"""The events that this app announces to those above it, inside the transaction that causes each."""

from django.dispatch import Signal

simulation_rewinding = Signal()  # simulation, to_turn; the later entries still exist
simulation_rewound = Signal()  # simulation
entries_restored = Signal()  # memories, which are no longer set aside
