"""The Python API reference, from signatures, numpydoc docstrings and the docstrings of attributes.

It starts at `judgekit.__all__` and `OTHER_PATHS`, and follows annotations to every class that those return,
hold or unpack as options.
"""

import re
from functools import cache
from pathlib import Path

import griffe

import judgekit
from docs.markup import one_line, table

OTHER_PATHS = (
    "judgekit.stats.clustered",
    "judgekit.tables",
    "judgekit.sessions.read",
    "judgekit.judging.step.Verdict",
    "judgekit.frames.sampling.draw",
    "judgekit.frames.sampling.allocate",
)
INTERNAL = {"LabelRecord", "Manifest", "Step", "StepRecord", "Summary"}
"""Classes of the program's workings. A result's field that holds one is no part of the API."""
RESULT_METHODS = {"report", "to_dict", "to_frame", "wait"}
_WIDTH = 100
_EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


@cache
def package():
    return griffe.load("judgekit", search_paths=[Path(judgekit.__file__).parents[1]], try_relative_path=False)


def _target(found):
    return found.final_target if found.is_alias else found


def _find(path):
    """Return the object at a dotted path, or None if that is outside judgekit."""
    if not path.startswith("judgekit."):
        return None
    try:
        return _target(package()[path.removeprefix("judgekit.")])
    except (KeyError, griffe.AliasResolutionError):
        return None


def exported():
    """Return the objects in `judgekit.__all__`, by the path that users type."""
    homes = {name: getattr(judgekit, name).__module__ for name in sorted(judgekit.__all__)}
    return {f"judgekit.{name}": _find(f"{home}.{name}") for name, home in homes.items()}


def elsewhere():
    """Return the objects at `OTHER_PATHS`. A module gives its `__all__`, or else its public functions."""
    found = {}
    for path in OTHER_PATHS:
        one = _find(path)
        if not one.is_module:
            found[path] = one
            continue
        own = [name for name, each in one.members.items() if not each.is_alias and each.is_function]
        for name in one.exports or [name for name in own if not name.startswith("_")]:
            found[f"{path}.{name}"] = _target(one[str(name)])
    return found


def members(cls, *, inherited):
    """List a class's public fields and methods. A special method counts only if it has a docstring."""
    found = {}
    for owner in [*reversed(cls.mro()), cls] if inherited else [cls]:
        found |= {name: each for name, each in owner.members.items() if not each.is_alias}
    return [
        each
        for name, each in found.items()
        if (not name.startswith("_") and not name.isupper())
        or (each.is_special and each.is_function and each.docstring and not name.endswith("init__"))
    ]


def sections(documented):
    return documented.docstring.parse("numpy", warnings=False) if documented.docstring else []


def parameters(function):
    return [each for each in function.parameters if each.name not in ("self", "cls")]


def _names(annotation):
    """Yield the pieces of an annotation, each with the object of judgekit that it names, or None."""
    for piece in annotation.iterate(flat=True) if isinstance(annotation, griffe.Expr) else [annotation or ""]:
        yield str(piece), _find(piece.canonical_path) if isinstance(piece, griffe.ExprName) else None


def _spelled_out(annotation, within=()):
    """Yield the same pieces, with each of judgekit's type aliases replaced by what it stands for."""
    for text, found in _names(annotation):
        if found is not None and found.is_attribute and found.path not in within:
            yield from _spelled_out(found.value, (*within, found.path))
        else:
            yield text, found


def _classes(annotation):
    return [found for _, found in _spelled_out(annotation) if found is not None and found.is_class]


def _declared(field):
    """Return a field's type, without the metadata of `Annotated`."""
    return _plain(field.annotation)


def _plain(annotation):
    if isinstance(annotation, griffe.ExprBinOp):
        return griffe.ExprBinOp(_plain(annotation.left), annotation.operator, _plain(annotation.right))
    return annotation.slice.elements[0] if str(annotation).startswith("Annotated[") else annotation


def _is_options(cls):
    return any(str(base) == "TypedDict" for owner in (cls, *cls.mro()) for base in owner.bases)


def _fence(code):
    return f"```python\n{code}\n```"


def _signature(name, function):
    spelled, keywords_marked = [], False
    for each in parameters(function):
        stars = {"variadic positional": "*", "variadic keyword": "**"}.get(each.kind.value, "")
        if each.kind.value == "keyword-only" and not keywords_marked:
            spelled.append("*")
        keywords_marked |= stars == "*" or each.kind.value == "keyword-only"
        default = "" if stars or each.default is None else f"={each.default}"
        spelled.append(f"{stars}{each.name}{default}")
    line = f"{name}({', '.join(spelled)})"
    if len(line) > _WIDTH:
        line = "\n".join([f"{name}(", *(f"    {each}," for each in spelled), ")"])
    return _fence(line)


class _Page:
    """Writes the entries. Each class that an entry links to joins `titles`, and gets an entry of its own."""

    def __init__(self, named):
        self.titles = {found.path: title for title, found in named.items()}
        self.waiting = []

    def link(self, cls, text=""):
        if cls.path not in self.titles:
            self.titles[cls.path] = cls.name
            self.waiting.append(cls)
        anchor = re.sub(r"\W", "", self.titles[cls.path]).lower()
        return f"[`{text or cls.name}`](#{anchor})"

    def typed(self, annotation):
        text = "".join(piece for piece, _ in _spelled_out(annotation))
        classes = list({cls.path: cls for cls in _classes(annotation)}.values())
        if len(classes) == 1:
            return self.link(classes[0], text)
        links = f" ({', '.join(map(self.link, classes))})" if classes else ""
        return f"`{text}`{links}" if text else ""

    def entry(self, title, found, level=3):
        body = self.class_body(title, found, level) if found.is_class else self.function_body(title, found)
        return "\n\n".join([f"{'#' * level} `{title}`", *filter(None, body)])

    def function_body(self, title, function):
        yield _signature(title, function)
        yield from self.docstring(function, function)
        described = {section.kind.value for section in sections(function)}
        if not described & {"returns", "yields"} and _classes(function.returns):
            yield f"**Returns** {self.typed(function.returns)}."
        if "parameters" not in described:
            yield from (self.options(each) for each in parameters(function))

    def class_body(self, title, cls, level):
        # The classes behind an exported one are how its code is divided, and no concern of its users.
        inherited = title.startswith("judgekit.")
        constructor = cls.all_members.get("__init__")
        if constructor and inherited:
            yield _signature(title, _target(constructor))
        yield from self.docstring(cls, None)
        if cls.resolved_bases and not inherited:
            yield f"It also has all that {' and '.join(map(self.link, cls.resolved_bases))} has."
        found = members(cls, inherited=inherited)
        fields = [each for each in found if each.is_attribute and (each.annotation or each.docstring)]
        fields = [each for each in fields if not INTERNAL & {one.name for one in _classes(_declared(each))}]
        if fields:
            yield table(
                ["option" if _is_options(cls) else "field", "type", "meaning"], map(self.field, fields)
            )
        for method in (
            each for each in found if each.is_function and (inherited or each.name in RESULT_METHODS)
        ):
            yield self.entry(f"{cls.name}.{method.name}", method, level + 1)

    def field(self, field):
        meaning = one_line(field.docstring.value) if field.docstring else ""
        # Only the classes that users build themselves have defaults worth knowing.
        if (
            field.parent.name in judgekit.__all__
            and "class-attribute" in field.labels
            and field.value != "None"
        ):
            meaning += f" Default: `{field.value}`."
        return [f"`{field.name}`", self.typed(_declared(field)), meaning.strip()]

    def options(self, parameter):
        if parameter.kind.value != "variadic keyword" or not _classes(parameter.annotation):
            return ""
        return f"See {self.link(_classes(parameter.annotation)[0])}."

    def docstring(self, documented, function):
        for section in sections(documented):
            match section.kind.value:
                case "text":
                    yield _EXAMPLE.sub(lambda found: _fence(found[0]), section.value)
                case "parameters" | "other parameters" | "attributes":
                    rows = [self.parameter(each, function) for each in section.value]
                    yield table(
                        ["field" if section.kind.value == "attributes" else "parameter", "type", "meaning"],
                        rows,
                    )
                case "returns" | "yields" | "raises" | "warns":
                    for each in section.value:
                        yield self.outcome(section.kind.value, each, function)
                case "examples":
                    yield from (
                        text if kind.value == "text" else _fence(text) for kind, text in section.value
                    )
                case "admonition":
                    yield f"**{section.title}.** {section.value.contents}"
                case other:
                    raise ValueError(f"{documented.path}: the reference cannot show a section of {other}.")

    def parameter(self, described, function):
        kind, meaning = str(described.annotation or "").strip("()"), one_line(described.description)
        name = described.name.lstrip("*")
        if function and name in function.parameters and self.options(function.parameters[name]):
            kind, meaning = "", f"{meaning} {self.options(function.parameters[name])}"
        return [f"`{described.name}`", kind, meaning]

    def outcome(self, kind, described, function):
        annotation = described.annotation
        if kind in ("returns", "yields") and function and _classes(function.returns):
            annotation = function.returns
        parts = [f"**{kind.capitalize()}** {self.typed(annotation)}", one_line(described.description)]
        return ": ".join(filter(None, parts))


def reference():
    top, other = exported(), elsewhere()
    page = _Page(top | other)
    errors = [name for name in top if name.endswith("Error")]
    groups = {
        "Functions": [name for name in top if top[name].is_function],
        "Classes": [name for name in top if top[name].is_class and name not in errors],
        "Errors": errors,
        "Other modules": other,
    }
    entries = {
        group: {name: page.entry(name, (top | other)[name]) for name in names}
        for group, names in groups.items()
    }
    entries |= {"Options": {}, "Results": {}}
    for cls in page.waiting:  # grows as these entries link to further classes
        entries["Options" if _is_options(cls) else "Results"][cls.name] = page.entry(cls.name, cls)
    parts = []
    for group, found in entries.items():
        parts += [f"## {group}", *(found[name] for name in sorted(found))] if found else []
    index = [
        [
            page.link(found, name),
            one_line(found.docstring.value.partition("\n\n")[0]) if found.docstring else "",
        ]
        for name, found in (top | other).items()
    ]
    return "\n\n".join([table(["name", "summary"], index), *parts])
