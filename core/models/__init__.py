from core.models.accounts import ApiToken, SetupKey, User
from core.models.jobs import Job
from core.models.llm import ModelCall, ModelServer
from core.models.notifications import Notification
from core.models.receipts import Receipt

__all__ = [
    "ApiToken",
    "Job",
    "ModelCall",
    "ModelServer",
    "Notification",
    "Receipt",
    "SetupKey",
    "User",
]
