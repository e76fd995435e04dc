from uuid import UUID

from uuid_utils.compat import uuid7


def ordered_id() -> UUID:
    """Return an id that sorts after earlier ones, so that a new row joins the end of each index."""
    return uuid7()
