from django.apps import apps


def everything():
    """All rows but those that any request may touch, such as sessions and a token's last use."""
    models = (m for m in apps.get_models() if m._meta.app_label not in ("core", "sessions", "axes"))
    return {model: list(model.objects.order_by("pk").values()) for model in models}
