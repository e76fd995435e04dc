"""Signals for the apps above this one. Each is sent inside the transaction that causes it."""

from django.dispatch import Signal

simulation_rewinding = Signal()  # Sends simulation and to_turn, before entries are deleted.
simulation_rewound = Signal()  # Sends simulation.
# This sends `keep` and `drop`, whose twin memories and skills are one by now.
characters_merging = Signal()
# This sends a corrected `node`, and `sources`: copies from before of those that it came from.
character_corrected = Signal()
character_split = Signal()  # Sends the `old` and the `new` character.
entries_restored = Signal()  # Sends memories, which are no longer set aside.
