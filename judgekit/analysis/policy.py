"""What a judge must show to be admitted."""

import math

import msgspec

from judgekit.errors import InputError


class Policy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The limits that a judge must meet: the `[policy]` table of judgekit.toml, and `policy=` in Python.

    Each limit binds a confidence interval, except `max_missing`.

    Examples
    --------
    >>> Policy(min_kappa=0.7).limits("kappa")
    (0.7, None)
    """

    min_kappa: float = 0.60
    """The least agreement with people, and of the raters with each other."""
    max_bias: float = 0.10
    """The most directional bias, either way."""
    max_missing: float = 0.05
    """The largest share of the items that may be left without a verdict."""
    max_slice_bias: float | None = None
    """The most bias on any one slice. Without it, slices are reported and do not decide."""
    min_f1: float = 0.70
    """For extracted sets: the least F1 against people's lists."""
    min_accepted: float = 0.80
    """For generated text: the least share that people accept."""

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            value, least = getattr(self, name), -1 if name == "min_kappa" else 0
            if value is None and name == "max_slice_bias":
                continue
            if not isinstance(value, int | float) or not least <= value <= 1:
                raise InputError(f"The policy's {name} is {value!r}. Give a number from {least} to 1.")

    def loosened_from(self, other: "Policy") -> dict[str, tuple[object, object]]:
        """Return each limit that is easier to meet than another policy's, with its value there and here.

        Parameters
        ----------
        other : Policy
            The policy to compare with.

        Examples
        --------
        >>> Policy(min_kappa=0.3, max_bias=0.05).loosened_from(Policy(max_slice_bias=0.2))
        {'min_kappa': (0.6, 0.3), 'max_slice_bias': (0.2, None)}
        """

        def strictness(policy: Policy, name: str) -> float:
            value: float | None = getattr(policy, name)
            if value is None:
                return -math.inf
            return value if name.startswith("min_") else -value

        looser = (name for name in self.__struct_fields__ if strictness(self, name) < strictness(other, name))
        return {name: (getattr(other, name), getattr(self, name)) for name in looser}

    def limits(self, figure: str) -> tuple[float, float | None]:
        """Return the least and the most that a gated figure may be. None is no upper limit.

        Parameters
        ----------
        figure : str
            `kappa`, `bias`, `f1` or `accepted`.
        """
        if figure == "bias":
            return -self.max_bias, self.max_bias
        return getattr(self, f"min_{figure}"), None
