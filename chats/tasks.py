from django.utils.translation import gettext_lazy as _

from core.jobs import job_task


@job_task(_("saving a chat to its relationship"))
def save_idle_chat(subject: str) -> None:
    """Save the chat that `subject` names, as a scene's id, a colon and a character's id."""
    from chats import conversations

    conversations.save_idle(*subject.split(":"))


@job_task(_("updating a saved conversation"))
def update_conversation(source_id: str) -> None:
    from chats import conversations

    conversations.update_copy(int(source_id))
