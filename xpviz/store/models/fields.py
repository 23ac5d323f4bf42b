"""The JSON column whose value has a declared type."""

import logging
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import orjson
from django.db import models
from django.db.models.fields.json import KeyTransform

from xpviz.store import codec

log = logging.getLogger(__name__)

Value = TypeVar("Value")


class TypedJSONField(models.JSONField):
    """Reads its JSON with pydantic, and writes it with `codec.as_json`.

    `empty` is the value that `[]` or `{}` stands for. Reading those does not import pydantic.
    With `cached`, rows that have the same text share one value.
    """

    def __init__(self, of: Any, empty: object = (), cached: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.of, self.empty = of, empty
        self.decode = lru_cache(maxsize=8)(self._decode) if cached else self._decode

    def _decode(self, text: str) -> Any:
        if text in ("[]", "{}"):
            return self.empty
        try:
            return codec.decode(self.of, text)
        except ValueError:
            # Access can depend on a column that has no default, so no part of it may be dropped.
            if not (self.has_default() or self.has_db_default()):
                raise
            log.warning("Ignored the invalid parts of a value in %s", self)
            valid = codec.decode_valid_parts(self.of, text)
            return self.empty if valid is None else valid

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        if value is None or isinstance(expression, KeyTransform):
            return super().from_db_value(value, expression, connection)
        return self.decode(value)

    def get_db_prep_save(self, value: Any, connection: Any) -> Any:
        return super().get_db_prep_save(as_column(value), connection)

    def value_to_string(self, obj: models.Model) -> Any:
        """For `dumpdata`."""
        return as_column(self.value_from_object(obj))

    def get_default(self) -> Any:
        return self.empty if self.has_default() else super().get_default()

    def deconstruct(self) -> Any:
        """Migrations get a plain JSONField, so that they never depend on today's types."""
        name, _, args, options = super().deconstruct()
        return name, "django.db.models.JSONField", args, options

    def clone(self) -> Any:
        _, _, args, options = self.deconstruct()
        return models.JSONField(*args, **options)


def json_field(of: type[Value], **options: Any) -> "models.JSONField[Value, Value]":
    """A `TypedJSONField`, with a type for mypy."""
    return TypedJSONField(of, **options)


def as_column(value: object) -> Any:
    """No JSON column is nullable, so None is stored as `{}`."""
    return {} if value is None else codec.as_json(value)


def decoder(model: type[models.Model], column: str) -> Callable[[str], Any]:
    """The function that reads a JSON column's text, for a query in SQL."""
    field = model._meta.get_field(column)
    return field.decode if isinstance(field, TypedJSONField) else orjson.loads
