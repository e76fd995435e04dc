from typing import IO, Any

from django.conf import settings
from django.utils.translation import gettext as _
from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser
from rest_framework.utils.json import strict_constant

from core.input_limits import TooDeep, load_json


class BoundedJSONParser(JSONParser):
    """Refuses a body with too many items, before they are built."""

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        encoding = (parser_context or {}).get("encoding", settings.DEFAULT_CHARSET)
        try:
            return load_json(stream.read().decode(encoding), parse_constant=strict_constant)
        except TooDeep as refusal:
            raise ParseError(refusal.detail) from refusal
        except (ValueError, LookupError) as error:
            raise ParseError(_("The JSON cannot be read: %s") % error) from error
