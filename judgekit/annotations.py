"""An annotation as Label Studio stores it, for studies and for tables alike."""

import msgspec


class Control(msgspec.Struct):
    """What one control of the screen holds: an element of an annotation's `result`."""

    from_name: str = ""
    value: dict[str, object] = {}
    origin: str | None = None


class _User(msgspec.Struct):
    id: int


class Submission(msgspec.Struct, kw_only=True):
    """What a user gave for one task. The fields have Label Studio's names."""

    user: int | _User | None = msgspec.field(name="completed_by", default=None)
    result: object = None
    """Anything at all, since the server stores what it is sent."""
    was_cancelled: bool = False
    parent_prediction: int | None = None
    parent_annotation: int | None = None

    @property
    def completed_by(self) -> int:
        return self.user.id if isinstance(self.user, _User) else self.user or 0

    @property
    def results(self) -> list[Control]:
        try:
            return msgspec.convert(self.result, list[Control])
        except msgspec.ValidationError:
            return []

    @property
    def prefilled(self) -> bool:
        """Whether it began as a model's prediction or as another's annotation."""
        predicted = any((control.origin or "").startswith("prediction") for control in self.results)
        return bool(self.parent_prediction or self.parent_annotation or predicted)


def strings(value: object) -> list[str]:
    """Return a control's values, which may be one or a list."""
    if isinstance(value, list | tuple):
        return [str(each) for each in value]
    return [] if value is None else [str(value)]
