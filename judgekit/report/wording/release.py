"""Why a figure is released or withheld."""

admitted = "{name} is admitted"
no_model = "it uses no model"
withheld = "{name} is {status}: {reasons:join}"


def refusal(reasons: list[str], then: str) -> str:
    return f"Withheld: {'; '.join(reasons)}." + (f" Next: {then}" if then else "")
