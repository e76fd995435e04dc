"""A migration operation that Django lacks: moving models to another app."""

from typing import Any

from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState


class MoveModels(Operation):
    """Move models into the migration's app, with their rows, content types and permissions.

    `names` maps each model's present label, such as "old_app.Book", to its name in the new app.
    The models that refer to a moved one must move with it.
    """

    reversible = False

    def __init__(self, names: dict[str, str]) -> None:
        self.names = names

    def describe(self) -> str:
        return f"Move {', '.join(self.names)}"

    def state_forwards(self, app_label: str, state: Any) -> None:
        labels = {old.lower(): f"{app_label}.{new}".lower() for old, new in self.names.items()}
        for old, new in self.names.items():
            model = state.models.pop(tuple(old.lower().split("."))).clone()
            model.app_label, model.name = app_label, new
            for name, field in model.fields.items():
                if field.is_relation and field.remote_field.model.lower() in labels:
                    model.fields[name] = field.clone()
                    model.fields[name].remote_field.model = labels[field.remote_field.model.lower()]
            state.models[app_label, new.lower()] = model
        # Django renders the models anew when they are next asked for.
        state.is_delayed = True
        state.clear_delayed_apps_cache()

    def database_forwards(
        self, app_label: str, schema_editor: Any, from_state: ProjectState, to_state: ProjectState
    ) -> None:
        for label, name in self.names.items():
            old, new = from_state.apps.get_model(label), to_state.apps.get_model(app_label, name)
            for before, after in zip(_with_link_tables(old), _with_link_tables(new), strict=True):
                schema_editor.alter_db_table(before, before._meta.db_table, after._meta.db_table)
            _move_permissions(to_state, old._meta, new._meta, schema_editor.connection.alias)


def _with_link_tables(model: Any) -> list[Any]:
    return [model, *(field.remote_field.through for field in model._meta.many_to_many)]


def _move_permissions(state: ProjectState, old: Any, new: Any, alias: str) -> None:
    types = state.apps.get_model("contenttypes.ContentType").objects.using(alias)
    types = types.filter(app_label=old.app_label, model=old.model_name)
    permissions = state.apps.get_model("auth.Permission").objects.using(alias)
    for action in old.default_permissions:
        permissions.filter(content_type__in=types, codename=f"{action}_{old.model_name}").update(
            codename=f"{action}_{new.model_name}", name=f"Can {action} {new.verbose_name_raw}"
        )
    types.update(app_label=new.app_label, model=new.model_name)
