"""Reuses the results of slow calls that are the same for every student.

The solution's are recorded under a checksum of the call. A process can only ask for a checksum, so
it gets no more than it was about to compute.
"""

import contextlib
import functools
import inspect
import pickle
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import joblib
from joblib.parallel import ThreadingBackend

from holdout.runner.cache import state
from holdout.runner.protocol.checksums import checksum

Function = Callable[..., Any]
_THREADS = 8  # At most; well inside the limit on processes.
_SET_BY_METHODS = ("_sklearn_output_config", "_metadata_request", "_skl_callbacks")


@dataclass
class Reuse:
    look_up: Callable[[str], bytes | None]
    keep: Callable[[str, bytes], None] | None  # Only in the solution's run.
    witness: Callable[[], object] = lambda: None  # A call that changes this is not kept.

    def intercept(self, names: Iterable[str]) -> None:
        """Each names a library's function, a method, or a class, which stands for its `fit`."""
        for name in names:
            owner, attribute, real = _find(name)
            learner = owner if isinstance(owner, type) and attribute.startswith("fit") else None
            setattr(owner, attribute, reusing := self._reusing(real, name, learner))
            if not isinstance(owner, type):
                reusing.__module__ = owner.__name__  # Where pickle will find it.

    def helper(self, function: Function, names: Callable[[], Mapping[str, Any]]) -> Function:
        """For a test's own function, which may use the tests' `names`."""
        own = function if function.__module__ == "__main__" else function.__qualname__
        return self._reusing(function, own, None, names)

    def _reusing(
        self,
        real: Function,
        identity: object,
        learner: type | None,
        names: Callable[[], Mapping[str, Any] | None] = lambda: None,
    ) -> Function:
        signature = functools.cache(lambda: inspect.signature(real))

        def key_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> str | None:
            try:
                (call := signature().bind(*args, **kwargs)).apply_defaults()
                given = list(call.arguments.values())
                if learner:
                    given[0] = _before_learning(given[0])
            except Exception:  # The real call will say what is wrong with it.
                return None
            return checksum([identity, given, state.numeric_settings()], names())

        @functools.wraps(real)
        def reusing(*args: Any, **kwargs: Any) -> Any:
            model = args[0] if learner and args else None
            if learner and type(model) is not learner:  # A subclass's `fit` may have done more.
                return real(*args, **kwargs)
            key = key_of(args, kwargs)
            if key and (record := self.look_up(key)):
                with contextlib.suppress(Exception):  # Then it is computed after all.
                    return _restore(record, model)
            earlier = dict(vars(model)) if learner else {}
            if not (key and self.keep) or any(map(_is_learned, earlier)):
                return real(*args, **kwargs)
            before = key, state.of_globals(), self.witness()
            with _on_all_cores(model):
                result = real(*args, **kwargs)
            if before == (key_of(args, kwargs), state.of_globals(), self.witness()):
                with contextlib.suppress(pickle.PicklingError, AttributeError, TypeError):
                    self.keep(key, record := _record(result, model, earlier))
                    return _restore(record, model)  # Later checksums are then the students'.
            return result

        return reusing


def _find(name: str) -> tuple[Any, str, Function]:
    """The module or class that holds a listed function, its name there, and the function."""
    with contextlib.suppress(ImportError, AttributeError, ValueError):
        whole = f"{name}.fit" if isinstance(pkgutil.resolve_name(name), type) else name
        path, _, attribute = whole.rpartition(".")
        owner = pkgutil.resolve_name(path)
        if inspect.isfunction(real := inspect.getattr_static(owner, attribute)):
            return owner, attribute, real
    raise LookupError(f"reuse_fits lists {name}, which is no model, plain method or function")


def _before_learning(model: Any) -> Any:
    """All of a model that its next fit depends on."""
    parameters = model.get_params(deep=False)
    if parameters.get("warm_start"):
        return model
    return type(model), parameters, [vars(model).get(name) for name in _SET_BY_METHODS]


def _is_learned(attribute: str) -> bool:
    return attribute.endswith("_")


def _on_all_cores(model: Any) -> contextlib.AbstractContextManager[Any]:
    """Everyone waits for this fit. A seeded ensemble comes out the same on any number of cores."""
    if not isinstance(getattr(model, "random_state", None), int):
        return contextlib.nullcontext()
    return joblib.parallel_config(ThreadingBackend(), n_jobs=min(joblib.cpu_count(), _THREADS))


def _record(result: Any, model: Any, earlier: dict[str, Any]) -> bytes:
    now = {} if model is None else vars(model)
    learned = {k: v for k, v in now.items() if k not in earlier or earlier[k] is not v}
    return pickle.dumps((result is model, None if result is model else result, learned))


def _restore(record: bytes, model: Any) -> Any:
    is_model, result, learned = pickle.loads(record)
    if model is not None:
        for name in [name for name in vars(model) if _is_learned(name) or name in learned]:
            delattr(model, name)
        vars(model).update(learned)
    return model if is_model else result
