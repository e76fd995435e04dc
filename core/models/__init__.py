from core.models.accounts import ApiToken, SetupKey, User
from core.models.idempotency import IdempotencyRecord
from core.models.jobs import Job
from core.models.llm import ModelCall, ModelServer
from core.models.notifications import Notification
from core.models.removals import Removal

__all__ = [
    "ApiToken",
    "IdempotencyRecord",
    "Job",
    "ModelCall",
    "ModelServer",
    "Notification",
    "Removal",
    "SetupKey",
    "User",
]
