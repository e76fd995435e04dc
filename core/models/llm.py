from django.db import models
from django.utils.translation import gettext_lazy as _

from core import limits
from core.models.accounts import User


class ModelServer(models.Model):
    """Where the language model is, as the operator set it on the page. There is at most one."""

    url = models.CharField(_("address"), max_length=limits.STATEMENT)
    model = models.CharField(_("model"), max_length=limits.NAME)
    key = models.TextField(_("key"), blank=True)  # It is stored as `core.encryption` returns it.

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_model_server")]

    def __str__(self) -> str:
        return self.model


class ModelCall(models.Model):
    """What one call cost. It holds no text."""

    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    purpose = models.CharField(_("purpose"), max_length=40)
    model = models.CharField(_("model"), max_length=limits.NAME)
    prompt_tokens = models.PositiveIntegerField(_("tokens sent"), default=0)
    completion_tokens = models.PositiveIntegerField(_("tokens received"), default=0)
    is_estimated = models.BooleanField(default=False, help_text=_("The server gave no count."))
    failure = models.CharField(_("failure"), max_length=40, blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True, db_index=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.purpose}: {self.prompt_tokens} + {self.completion_tokens}"
