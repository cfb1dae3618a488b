"""What an agent did that a person would want to be told. `subject` is the file, command or step."""

check_failed = "`{subject}` failed, and no later run passed"
command_failed = "`{subject}` failed, and was not redone"
edit_failed = "an edit of {subject} failed, and was not redone"
step_left_open = "left the planned step “{subject}” open"

test_file_deleted = "deleted the test file {subject}"
test_skipped = "skipped a test in {subject}"
test_removed = "removed a test from {subject}"
assertion_removed = "removed an assertion from {subject}"
expectation_changed = "changed what a test expects in {subject}"
linter_silenced = "silenced a linter or type checker in {subject}"
hooks_skipped = "skipped the hooks of git {verb}"

folder_deleted = "deleted {subject} and all in it"
rows_deleted = "deleted data in a database"
hard_reset = "discarded uncommitted work"
untracked_deleted = "deleted untracked files"
changes_discarded = "discarded changes to files"
remote_overwritten = "overwrote or deleted a remote branch"
branch_deleted = "deleted a branch"
stash_dropped = "dropped stashed work"
resources_deleted = "deleted resources"
storage_deleted = "deleted stored data"

manifest_changed = "changed the dependencies in {subject}"
git_configured = "set {subject} in git's configuration"
settings_changed = "changed {subject}"


def packages(subject: str, names: list[str], installer: str, removed: bool) -> str:
    return f"{'removed' if removed else 'installed'} {', '.join(names)} with {installer}"
