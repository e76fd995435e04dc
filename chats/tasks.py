from django.utils.translation import gettext_lazy as _

from core.jobs import job_task


@job_task(_("saving a chat to its relationship"))
def save_idle_chat(subject: str) -> None:
    """`subject` is a scene's id and a character's, with a colon between them."""
    from chats import conversations

    conversations.save_idle(*subject.split(":"))


@job_task(_("updating a saved conversation"))
def update_conversation(source_id: str) -> None:
    from chats import conversations

    conversations.copy_again(int(source_id))
