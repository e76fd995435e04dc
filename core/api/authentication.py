from django.utils.translation import gettext as _
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from core import tokens
from core.models import ApiToken, User


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        if (token := tokens.authenticate_token(key)) is None:
            raise AuthenticationFailed(_("This token is unknown, has expired or has been revoked."))
        return token.user, token
