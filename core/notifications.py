from collections.abc import Iterable
from uuid import UUID

from core.models import Notification, User


def notify(*, users: Iterable[User], text: str, url: str, subject: UUID) -> None:
    Notification.objects.bulk_create(
        Notification(user=user, text=text, url=url, subject=subject) for user in users
    )


def mark_read(*, user: User) -> None:
    user.notifications.filter(is_read=False).update(is_read=True)


def withdraw(*, subjects: Iterable[UUID], user: User | None = None) -> None:
    """Remove the notifications about things that are gone, or no longer a user's to see."""
    notifications = user.notifications.all() if user else Notification.objects.all()
    notifications.filter(subject__in=subjects).delete()
