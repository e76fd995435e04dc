from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core import limits
from core.api.base import Endpoint
from core.api.fields import Input
from worldream.account.deletion import close_account, require_consent
from worldream.account.download import personal_data


class ConsentSerializer(Input):
    password = serializers.CharField(
        max_length=limits.STATEMENT,
        trim_whitespace=False,
        help_text="Or the account's name, if it has no password.",
    )


class PersonalData(Endpoint):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """Return all that is stored about you, with the worlds that you own."""
        return Response(personal_data(self.user))


class DeleteAccount(Endpoint):
    is_atomic = False  # A rollback would also undo the count of wrong passwords.

    @extend_schema(request=ConsentSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Delete your account and all of its data, for good."""
        require_consent(request._request, self.user, self.body(ConsentSerializer)["password"])
        close_account(user=self.user)
        return Response(status=204)
