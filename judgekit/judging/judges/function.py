"""A Python function as a judge."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from importlib import import_module, invalidate_caches
from inspect import iscoroutinefunction
from threading import Lock
from typing import TYPE_CHECKING, Any

import msgspec

from judgekit.errors import InputError, suggest
from judgekit.items import Item
from judgekit.judging import masking, reading
from judgekit.judging.judges.base import Ask, Judge
from judgekit.judging.judges.function_files import FunctionFiles, local_home
from judgekit.judging.step import RULES, Verdict
from judgekit.messages import option

if TYPE_CHECKING:
    from judgekit.judging.model_calls import RunContext

_LOADING = Lock()


class FunctionJudge(Judge):
    """`python:module:function`, or `rules`, which stands for the step's `keyless` function."""

    @property
    def _target(self) -> tuple[str, str]:
        path = self.step.keyless if self.name == RULES else self.name.removeprefix("python:")
        module, _, function = path.partition(":")
        return module, function

    @cached_property
    def files(self) -> FunctionFiles:
        """The files that the fingerprint covers, as they were when first asked for."""
        return FunctionFiles(self._target[0], self.root, self.sources_only)

    def problems(self) -> Iterator[str]:
        if self.name == RULES and not self.step.keyless:
            example = option("model", "openai/gpt-5-mini")
            yield f"this step has no `rules` judge. Name a model, such as {example}."
        if self.name != RULES and not re.fullmatch(r"python:\w+(\.\w+)*:\w+", self.name):
            yield f'"{self.name}" should read python:module:function, such as python:my_judges:strict.'

    def changed_files(self) -> list[str]:
        then, now = self.files, FunctionFiles(self._target[0], self.root)
        return sorted(dict((then.sources | then.hashes).items() ^ (now.sources | now.hashes).items()))

    def _identifying(self) -> Sequence[object]:
        parts = [*self._target, self.files.sources, sorted(self.step.more), masking.VERSION]
        # A judge with no data files keeps the fingerprint that release 0.1.0 gave it.
        return [*parts, self.files.hashes] if self.files.hashes else parts

    def start(self, run: "RunContext") -> Ask:
        import asyncio

        function = self._load()
        places = asyncio.Semaphore(run.options.concurrency)

        def call(item: Item) -> Verdict:
            fields = self._shown(item)
            try:
                return self._verdict(function(dict(fields)), fields)
            except Exception as error:
                return self._verdict(error, fields)

        async def call_async(item: Item) -> Verdict:
            fields = self._shown(item)
            try:
                async with places:
                    return self._verdict(await function(dict(fields)), fields)
            except Exception as error:
                return self._verdict(error, fields)

        return call_async if iscoroutinefunction(function) else call

    def _shown(self, item: Item) -> dict[str, str]:
        return {name: masking.mask(text) for name, text in item.fields.items() if name not in self.step.more}

    def _verdict(self, given: object, fields: dict[str, str]) -> Verdict:
        if isinstance(given, Exception):
            given = Verdict(failure="error", reason=masking.mask(f"{self.name} raised {given!r}")[:300])
        verdict = reading.checked(self.step, given, fields)
        return msgspec.structs.replace(verdict, model=verdict.model or self.name)

    def _load(self) -> Callable[[dict[str, str]], Any]:
        (module, name), folder = self._target, str(self.root)
        own = {path.partition("/")[0].removesuffix(".py") for path in self.files.sources}
        with _LOADING:
            # The code that runs must be the code that was fingerprinted, also after an edit in a notebook.
            if not module.startswith("judgekit.") and local_home(module, self.root):
                for loaded in [each for each in sys.modules if each.partition(".")[0] in own]:
                    del sys.modules[loaded]
                invalidate_caches()
            before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
            sys.path.insert(0, folder)
            try:
                names = vars(import_module(module))
            except Exception as error:
                raise InputError(
                    f"{self.name}: importing {module} failed: {error!r}. Mend it and run again."
                ) from error
            finally:
                sys.dont_write_bytecode = before
                sys.path.remove(folder)
                # Last on the path, the folder serves imports made inside the function, and shadows nothing.
                if folder not in sys.path:
                    sys.path.append(folder)
        functions: dict[str, Callable[..., Any]] = {key: one for key, one in names.items() if callable(one)}
        if name not in functions:
            raise InputError(f'{self.name}: {module} has no function "{name}". {suggest(name, functions)}')
        return functions[name]
