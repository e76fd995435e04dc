from core.models.accounts import ApiToken, SetupKey, User
from core.models.jobs import Job
from core.models.llm import ModelCall, ModelServer
from core.models.notifications import Notification
from core.models.receipts import Receipt
from core.models.removals import Removal

__all__ = [
    "ApiToken",
    "Job",
    "ModelCall",
    "ModelServer",
    "Notification",
    "Receipt",
    "Removal",
    "SetupKey",
    "User",
]
