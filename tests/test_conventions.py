"""The package's conventions. Each check yields its breaches as `file:line: what is wrong`."""

import ast
import inspect
import re
from collections import defaultdict
from pathlib import Path
from string import Formatter
from typing import NamedTuple

import griffe
import pytest

import judgekit
from docs import api, generate
from judgekit import answers, results
from judgekit.report import wording
from judgekit.report.wording.holds import Hold

ROOT = Path(judgekit.__file__).parents[1]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
WORDING = "judgekit/report/wording/"


class Module(NamedTuple):
    path: str
    tree: ast.Module

    def nodes(self, *kinds):
        return [node for node in ast.walk(self.tree) if isinstance(node, kinds)]

    def at(self, node):
        return f"{self.path}:{node.lineno}"

    def calls(self, home, name):
        """List the calls of `name`, if this module defines it or imports it from `home`."""
        package, _, last = home.rpartition(".")
        spellings = {name} if self.path == f"{home.replace('.', '/')}.py" else set()
        for node in self.nodes(ast.ImportFrom):
            for each in node.names:
                if (node.module, each.name) == (home, name):
                    spellings.add(each.asname or name)
                if (node.module, each.name) == (package, last):
                    spellings.add(f"{each.asname or last}.{name}")
        return [node for node in self.nodes(ast.Call) if ast.unparse(node.func) in spellings]


@pytest.fixture(scope="module")
def package():
    return [
        Module(file.relative_to(ROOT).as_posix(), ast.parse(file.read_text(encoding="utf-8")))
        for file in sorted((ROOT / "judgekit").rglob("*.py"))
    ]


def planted(source, path="judgekit/study/made.py"):
    return Module(path, ast.parse(source))


def require_none(breaches):
    found = list(breaches)
    if found:
        pytest.fail("\n".join([f"{len(found)} breaches:", *found]), pytrace=False)


def lines(breaches):
    return sorted(int(breach.split(":")[1]) for breach in breaches)


def literals(node):
    """List the strings that an expression spells out, through conditionals and collections."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.IfExp():
            return literals(node.body) + literals(node.orelse)
        case ast.Tuple() | ast.List() | ast.Set():
            return [text for each in node.elts for text in literals(each)]
        case ast.Dict():
            return [text for each in node.keys for text in literals(each)]
    return []


# Parameters


def undocumented_parameters(functions):
    for function in functions:
        described = {
            each.name.lstrip("*")
            for section in api.sections(function)
            if section.kind.value in ("parameters", "other parameters")
            for each in section.value
            if each.description.strip()
        }
        taken = {each.name for each in api.parameters(function)}
        # A function may also describe single keys of its **options.
        open_ended = any(each.kind.value == "variadic keyword" for each in function.parameters)
        place = f"{function.relative_package_filepath.as_posix()}:{function.lineno}: {function.name}"
        if not function.docstring:
            yield f"{place} has no docstring"
        elif taken - described:
            yield f"{place} does not document {', '.join(sorted(taken - described))}"
        elif described - taken and not open_ended:
            yield f"{place} documents {', '.join(sorted(described - taken))}, which it does not take"


def test_each_public_function_and_method_of_a_study_documents_every_parameter():
    public = api.exported() | api.elsewhere()
    found = [*public.values(), *api.members(public["judgekit.Study"], inherited=True)]
    require_none(undocumented_parameters(each for each in found if each.is_function))


def test_a_parameter_that_is_left_out_is_found():
    docstring = '"""Do it.\n\n    Parameters\n    ----------\n    a : int\n        One.\n    """'
    source = "".join(f"def f{n}({taken}):\n    {docstring}\n" for n, taken in enumerate(["a", "a, *, b", ""]))
    with griffe.temporary_visited_package("made", {"__init__.py": source}) as made:
        assert lines(undocumented_parameters(made.functions.values())) == [9, 17]


# Docstrings

NOT_VERBS = re.compile(
    r"""The|An?|Whether|Each|Every|All|Any|Both|No|Not|Nothing|None|True|False|For|Of|Its|It|Their|This|That|These|Those
    |How|What|Which|Who|Whose|Where|Why|One|Two|In|On|At|To|Per|With|Without|Within|If|Unless|When|While|Only|From|By|As
    |After|Before|Around|Between|Like|Also
    |\w*[^su]s  # a plural, or a verb in the third person
    |[A-Z]{2,}\w*""",
    re.VERBOSE,
)


def docstrings_without_a_verb(modules):
    for module in modules:
        for function in module.nodes(*FUNCTIONS):
            text = ast.get_docstring(function)
            if not text or any(ast.unparse(each).endswith("property") for each in function.decorator_list):
                continue
            opening = re.match(r"[A-Z][A-Za-z]*(?![\w'’])", text)
            if not opening or NOT_VERBS.fullmatch(opening[0]):
                yield f'{module.at(function)}: {function.name} starts "{text.splitlines()[0][:50]}"'


def test_every_functions_docstring_starts_with_an_imperative_verb(package):
    require_none(docstrings_without_a_verb(package))


def test_a_docstring_that_starts_otherwise_is_found():
    openings = ["Return it.", "Pass it on.", "The mean.", "`map`, in order.", "Gives it.", "Cohen's κ."]
    source = "".join(f"def f(): '''{text}'''\n" for text in openings) + "@property\ndef g(): 'The mean.'"
    assert lines(docstrings_without_a_verb([planted(source)])) == [3, 4, 5, 6]


# Names


def shared_class_names(modules):
    places = defaultdict(list)
    for module in modules:
        for node in module.nodes(ast.ClassDef):
            places[node.name].append(module.at(node))
    for name, (first, *others) in places.items():
        yield from (f"{place}: {name} is also a class at {first}" for place in others)


def test_no_two_classes_share_a_name(package):
    require_none(shared_class_names(package))


def test_a_second_class_of_a_name_is_found():
    modules = [planted("class Design: ..."), planted("class Wave: ...\nclass Design: ...")]
    assert lines(shared_class_names(modules)) == [2]


# Messages


def template_values(template):
    found = set()
    for _, field, spec, _ in Formatter().parse(template):
        if field and not field.startswith(("--", "judgekit ")):
            found.add(re.split(r"[.\[]", field)[0])
        found |= template_values(spec) if spec else set()
    return found


def values_of(worded):
    """Return the values that a template or a function needs, and those that it can take."""
    if isinstance(worded, str):
        return template_values(worded), template_values(worded)
    if isinstance(worded, Hold):
        return values_of(" ".join(worded))
    taken = inspect.signature(worded).parameters.values()
    if any(each.kind is each.VAR_KEYWORD for each in taken):
        return {each.name for each in taken if each.kind is not each.VAR_KEYWORD}, None
    return {each.name for each in taken if each.default is each.empty}, {each.name for each in taken}


def misworded_messages(modules):
    for module in modules:
        for call in module.calls("judgekit.messages", "Message"):
            given = {each.arg for each in call.keywords}  # None stands for **values
            for code in literals(call.args[0]):
                try:
                    needed, taken = values_of(wording.lookup(code))
                except (ImportError, AttributeError, ValueError):
                    yield f"{module.at(call)}: {code} has no wording"
                    continue
                taken = given if taken is None else taken
                if given - {None} - taken or (None not in given and needed - given):
                    yield f"{module.at(call)}: {code} takes {sorted(taken)}, not {sorted(given - {None})}"


def unused_wording(modules):
    texts, patterns, imported = set(), [], set()
    for module in modules:
        # A code may wait in a table or a constant before it reaches `Message`.
        texts |= {node.value for node in module.nodes(ast.Constant)}
        for call in module.calls("judgekit.messages", "Message"):
            for built in (node for node in ast.walk(call.args[0]) if isinstance(node, ast.JoinedStr)):
                parts = (re.escape(literals(part)[0]) if literals(part) else r"\w+" for part in built.values)
                patterns.append("".join(parts))
        for node in module.nodes(ast.ImportFrom):
            if (node.module or "").startswith(f"{wording.__name__}."):
                imported |= {f"{node.module.rpartition('.')[2]}.{each.name}" for each in node.names}
    for module in modules:
        topic = Path(module.path).stem
        if not module.path.startswith(WORDING) or topic == "__init__":
            continue
        read = {node.id for node in module.nodes(ast.Name) if isinstance(node.ctx, ast.Load)}
        for node in module.tree.body:
            if isinstance(node, ast.FunctionDef | ast.Assign):
                name = node.name if isinstance(node, ast.FunctionDef) else ast.unparse(node.targets[0])
                code = f"{topic}.{name}"
                helper = name in read and (name.startswith("_") or name.isupper() or name in called(module))
                if not (
                    helper or code in texts | imported or any(re.fullmatch(one, code) for one in patterns)
                ):
                    yield f"{module.at(node)}: nothing says {code}"


def called(module):
    """Return the names that a module calls, or passes to `fill`."""
    calls = module.nodes(ast.Call)
    filled = [call.args[0] for call in calls if ast.unparse(call.func) == "fill"]
    return {ast.unparse(node) for node in [*filled, *(call.func for call in calls)]}


def test_every_message_has_a_wording_that_takes_exactly_its_values(package):
    require_none(misworded_messages(package))


def test_no_wording_is_unused(package):
    require_none(unused_wording(package))


def test_a_wrong_code_a_wrong_value_and_an_unused_wording_are_found():
    source = """from judgekit.messages import Message
Message("checks.favours", label="a")
Message("checks.favours")
Message("checks.favours", label="a", extra=1)
Message("checks.avoids" if low else "checks.unknown", label="a")
Message("ingesting.row_identity", table="t", id="")
Message("unknown.code")
Message(f"made.built_{how}"), Message("made.said")"""
    assert lines(misworded_messages([planted(source)])) == [3, 4, 5, 6, 7, 8]
    words = planted("said = 'a'\nunsaid = 'b'\nbuilt_up = 'c'\ndef idle(): ...", f"{WORDING}made.py")
    assert lines(unused_wording([planted(source), words])) == [2, 4]


# Views


def missing_views(modules):
    for module in modules:
        named = [call.args[0] for call in module.calls("judgekit.results", "view")]
        for node in (each for cls in module.nodes(ast.ClassDef) for each in cls.body):
            match node:
                case ast.Assign(targets=[ast.Name(id=key)]) | ast.AnnAssign(target=ast.Name(id=key)):
                    named += [node.value] if key in ("TEXT", "HTML", "JSON") else []
        for node in named:
            for name in filter(None, literals(node)):
                try:
                    found = results.view(name)
                except (ImportError, AttributeError, ValueError):
                    found = None
                if not callable(found):
                    yield f"{module.at(node)}: report/ has no view {name}"


def test_every_view_that_a_result_names_exists(package):
    require_none(missing_views(package))


def test_a_view_that_does_not_exist_is_found():
    source = """class Made(Result):
    TEXT = "ingesting:ingested"
    HTML: ClassVar[str] = "ingesting:unknown"
    JSON = "unknown:data"
"""
    assert lines(missing_views([planted(source)])) == [3, 4]


# Kinds of answer

KINDS = answers.FOR_STEPS | answers.FOR_TABLES
_OF_A_KIND = re.compile(r"\banswer\b|answer_type|scale", re.IGNORECASE)


def branches_on_the_kind_of_answer(modules):
    classes = {kind.__name__ for kind in KINDS.values()}
    for module in modules:
        if module.path.startswith("judgekit/answers/"):
            continue
        constants = {
            ast.unparse(node.targets[0]): node.value
            for node in module.tree.body
            if isinstance(node, ast.Assign)
        }
        for node in module.nodes(ast.Compare, ast.Match, ast.Subscript, ast.Call):
            match node:
                case ast.Compare():
                    sides = [node.left, *node.comparators]
                case ast.Match():
                    patterns = (each for case in node.cases for each in ast.walk(case.pattern))
                    sides = [node.subject, *(each for each in patterns if isinstance(each, ast.Constant))]
                case (
                    ast.Subscript(value=table, slice=key)
                    | ast.Call(func=ast.Attribute(table, "get"), args=[key, *_])
                ):
                    sides = [] if literals(key) else [table, key]
                case ast.Call(func=ast.Name("isinstance"), args=[_, kinds]):
                    sides = []
                    if classes & set(re.findall(r"\w+", ast.unparse(kinds))):
                        yield f"{module.at(node)}: {ast.unparse(node)}"
                case _:
                    sides = []
            spelled = [literals(constants.get(ast.unparse(side), side)) for side in sides]
            asked = [ast.unparse(side) for side, texts in zip(sides, spelled, strict=True) if not texts]
            if any(KINDS.keys() & texts for texts in spelled) and any(map(_OF_A_KIND.search, asked)):
                yield f"{module.at(node)}: {ast.unparse(node).splitlines()[0][:80]}"


def test_nothing_outside_answers_branches_on_the_kind_of_answer(package):
    require_none(branches_on_the_kind_of_answer(package))


def test_a_branch_on_the_kind_of_answer_is_found():
    source = """ORDERED = ("ordinal", "interval")
step.answer == "set"
scale in ORDERED
{"choice": 1}[step.answer]
isinstance(step.answer_type, Sets | Generated)
match sample.scale:
    case "nominal": ...
verdict.answer == "yes"
command == "set"
"scale" in options"""
    assert lines(branches_on_the_kind_of_answer([planted(source)])) == [2, 3, 4, 5, 6]
    assert lines(branches_on_the_kind_of_answer([planted(source, "judgekit/answers/made.py")])) == []


# Flags

_FLAG = re.compile(r"(?<![\w-])--?[a-z][\w-]*")


def strings(module):
    """Yield each string that is no docstring with its node. An f-string is one, with `…` for its values."""
    passed_over = {node.value for node in module.nodes(ast.Expr)}
    for node in module.nodes(ast.JoinedStr):
        passed_over |= set(node.values)
        yield node, "".join(part.value if literals(part) else "…" for part in node.values)
    for node in module.nodes(ast.Constant):
        if isinstance(node.value, str) and node not in passed_over:
            yield node, node.value


def spelled_flags(modules):
    commands = generate.all_commands()
    twins = {name for name in commands if hasattr(judgekit.Study, name) or name in judgekit.__all__}
    flags = {flag for name in twins for param in commands[name].params for flag in param.opts}
    # Such a command is quoted up to the end of its sentence, line or code span.
    without_twin = re.compile(rf"judgekit ({'|'.join(commands.keys() - twins)})\b(?:(?![.;] )[^`\n])*")
    for module in modules:
        if module.path.startswith(("judgekit/cli/", "judgekit/messages.py")):
            continue
        reads_other_programs = module.path.startswith(
            ("judgekit/measures/", "judgekit/sessions/", "judgekit/labeling/studio/local.py")
        )
        for node, text in strings(module):
            checked = without_twin.sub("", text)
            if module.path.startswith("judgekit/report/"):
                checked = re.sub(r"\{--[\w-]+", "", checked)
            found = flags & set(_FLAG.findall(checked))
            if found and ("judgekit" in checked or not reads_other_programs):
                yield f"{module.at(node)}: spells {', '.join(sorted(found))}"


def test_no_flag_is_spelled_outside_the_command_line(package):
    require_none(spelled_flags(package))


def test_a_flag_in_a_message_is_found():
    source = '''"""Takes --scale."""
a = "Give --scale ordinal."
b = f"Run `judgekit ingest {path} --forget`."
c = "Run `judgekit audit LOG --json`, or git --no-pager."
d = "Give {--scale:ordinal}."'''
    assert lines(spelled_flags([planted(source)])) == [2, 3, 5]
    assert lines(spelled_flags([planted(source, f"{WORDING}made.py")])) == [2, 3]
    assert lines(spelled_flags([planted(source, "judgekit/measures/made.py")])) == [3]
    assert lines(spelled_flags([planted(source, "judgekit/cli/made.py")])) == []
