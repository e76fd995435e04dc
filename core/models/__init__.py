from core.models.accounts import ApiToken, SetupKey, User
from core.models.jobs import Job
from core.models.notifications import Notification

__all__ = ["ApiToken", "Job", "Notification", "SetupKey", "User"]
