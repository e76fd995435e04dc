from uuid import UUID

from uuid_utils.compat import uuid7


def ordered_id() -> UUID:
    """Later ids sort later, so a new row joins the end of each index instead of any page of it."""
    return uuid7()
