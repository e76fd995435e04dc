"""These signals notify the higher apps. Each is sent inside the transaction that causes it."""

from django.dispatch import Signal

turn_reworded = Signal()  # turn, old_body
turns_deleting = Signal()  # turns, which still exist and go without a retcon
node_renamed = Signal()  # node, old_title
node_deleting = Signal()  # node, which still exists; author
simulations_deleting = Signal()  # simulations, which still exist
calendar_changed = Signal()  # world
node_created = Signal()  # node
narrator_changed = Signal()  # node, which has become one or ceased to be
faction_joined = Signal()  # simulation, faction, characters
