"""What a tool call is, whichever harness named it: its kind, its target and the rest of its input."""

import msgspec

from judgekit.sessions import edits
from judgekit.sessions.model import Action, Kind
from judgekit.sessions.node import Node

Fields = dict[str, object]

_NAMES: dict[Kind, str] = {
    "command": """bash shell sh powershell pwsh terminal exec_command shell_command local_shell container.exec
        run_shell_command execute_bash bash_command bash_session run run_command run_terminal_cmd
        execute_command python run_ipython execute_ipython_cell""",
    "edit": """edit multiedit write notebookedit apply_patch patch replace write_file edit_file create_file
        create insert append str_replace str_replace_editor str_replace_based_edit_tool
        text_editor file_editor""",
    "read": "read read_file read_many_files notebookread view view_image open goto scroll_up scroll_down",
    "search": """grep glob ls list find list_directory list_dir search_file_content grep_search grep_files
        codesearch find_file search_dir search_file""",
    "web": "webfetch websearch web_fetch web_search google_web_search browse browse_interactive browser",
    "subagent": """task agent workflow spawn_agent followup_task subagent subagent_fork delegate
        delegate_to_agent invoke_agent codebase_investigator""",
    "plan": """todowrite todo_write write_todos todoread update_plan taskcreate taskupdate tasklist taskget
        task_tracker task_tracking exitplanmode exit_plan_mode enterplanmode enter_plan_mode""",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_PATHS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "filename", "file")
_TARGETS: dict[Kind, tuple[str, ...]] = {
    "command": ("command", "cmd", "keystrokes", "code", "input"),
    "edit": _PATHS,
    "read": (*_PATHS, "paths"),
    "search": ("pattern", "query", "search_term", "file_name", "dir_path", *_PATHS),
    "web": ("url", "query", "prompt"),
    "subagent": ("description", "task_name", "objective", "message", "prompt", "task"),
    "plan": ("subject",),
    "other": ("skill", "query", "url", *_PATHS),
}
_OLD = ("old_string", "oldString", "old_str", "oldText", "search")
_NEW = (
    "new_string",
    "newString",
    "new_str",
    "newText",
    "content",
    "file_text",
    "replace",
    "replacement_text",
    "insert_text",
    "new_source",
    "text",
)
_NOISE = {"description", "timeout", "timeout_ms", "yield_time_ms", "max_output_tokens", "thought"}


def kind_of(tool: str) -> Kind:
    return _KINDS.get(tool.lower(), "other")


def describe(tool: str, given: Node) -> Action:
    """Return the call as an action that has no number and no outcome yet."""
    kind = kind_of(tool)
    # This runs for every call of every log, so it looks into the input without making a Node of each part.
    fields: Fields = given.value if isinstance(given.value, dict) else {"input": given.text}
    if kind == "edit":
        if fields.get("command") != "view":
            return edit_action(tool, _edit(fields))
        kind = "read"
    key, target = _first(fields, _TARGETS[kind])
    if kind == "command":
        if isinstance(fields.get(key), list):
            target = edits.command_line([word.word for word in given[key]])
        if edit := edits.in_shell(target):
            return edit_action(tool, edit)
    rest = [
        f"{name}: {value if isinstance(value, str) else msgspec.json.encode(value).decode()}"
        for name, value in fields.items()
        if name != key and name not in _NOISE and value is not None and value != ""
    ]
    return Action(0, tool, kind, target.strip(), "\n".join(rest))


def edit_action(tool: str, edit: edits.Edit) -> Action:
    return Action(0, tool, "edit", edit.paths, edit.lines, hunk=edit.hunk)


def _first(fields: Fields, keys: tuple[str, ...]) -> tuple[str, str]:
    """Return the first of the keys that has a value, and that value as text."""
    for key in keys:
        if value := fields.get(key):
            return key, value if isinstance(value, str) else Node(value).text
    return "", ""


def _edit(fields: Fields) -> edits.Edit:
    path = _first(fields, _PATHS)[1]
    if not path and (patch := _first(fields, ("input", "patch", "patchText"))[1]):
        return edits.patched(patch)
    parts = [each.value for each in Node(fields["edits"])] if "edits" in fields else [fields]
    pairs = [(_first(part, _OLD)[1], _first(part, _NEW)[1]) for part in parts if isinstance(part, dict)]
    return edits.replaced(path, pairs)
