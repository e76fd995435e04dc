"""Signals for the apps above this one. Each is sent inside the transaction that causes it."""

from django.dispatch import Signal

# The user is deleting a conversation along with its chat, or with None, all of them.
conversations_deleting = Signal()  # relationship, conversation
