"""How this app tells the apps above it. Each is sent inside the transaction that causes it."""

from django.dispatch import Signal

node_renamed = Signal()  # node, old_title
node_deleting = Signal()  # node, which still exists
world_deleting = Signal()  # world, which still exists
