"""Numba compilation with a disk cache that is never stale."""

import fcntl
import hashlib
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from platformdirs import user_cache_dir

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function on first use, for whatever types it is given. Nothing is cached."""
    return cast(F, numba.njit(error_model="numpy")(function))


def inner(function: F, **options: bool) -> F:
    """Like `kernel`, but only for compiled callers and with no allocation: quicker to compile."""
    lean = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, numba.njit(error_model="numpy", **lean, **options)(function))


def inline(function: F) -> F:
    """Like `inner`, and always merged into its caller, so that its values stay in registers."""
    return inner(function, forceinline=True)


def cached(*callees: str, types: tuple[Any, ...] | None = None) -> Callable[[F], F]:
    """Compile an entry point and keep it on disk. Call it with one set of types only.

    Numba's cache misses an edit to a callee in another file, so the folder is named after the
    source of the function's module and of the `callees` modules. With one signature and one CPU
    type to a folder, jobs that start cold together all write the same entry, atomically. Given
    its `types`, the function is compiled at once, by one job while the others wait.
    """

    def decorate(function: F) -> F:
        digest = hashlib.sha256(binding.get_host_cpu_features().flatten().encode())
        for name in (__name__, function.__module__, *callees):
            module: Any = sys.modules[name]
            digest.update(module.__loader__.get_data(module.__file__))
        folder = Path(numba.config.CACHE_DIR or user_cache_dir("gvflab"), digest.hexdigest()[:16])
        compiled = numba.njit(error_model="numpy")(function)
        _keep_in(folder, compiled)
        if types is not None:
            _load_or_compile(compiled, types)
        return cast(F, compiled)

    return decorate


class _Cache(FunctionCache):  # type: ignore[misc]
    def _load_overload(self, types: Any, context: Any) -> Any:
        try:
            return super()._load_overload(types, context)
        except Exception:  # A damaged pickle can raise anything.
            self.flush()
            return None


def _keep_in(folder: Path, compiled: Any) -> None:
    """Cache a function in this folder, or not at all if the folder cannot be written.

    Numba would fall back on `__pycache__`, which misses an edit to a callee.
    """
    before = numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_DIR = str(folder)
    numba.config.CACHE_LOCATOR_CLASSES = "UserProvidedCacheLocator"
    try:
        compiled._cache = _Cache(compiled.py_func)
    except RuntimeError:
        warnings.warn(
            f"Cannot write to {folder.parent}, so every job compiles its kernels again. Set "
            "NUMBA_CACHE_DIR to a folder that can be written.",
            stacklevel=1,
        )
    finally:
        numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES = before


def _load_or_compile(compiled: Any, types: tuple[Any, ...]) -> None:
    # Numba's public way to load first imports its whole compiler and SciPy: 0.3 s of every job.
    rtsys.initialize(compiled.targetctx)
    if not isinstance(compiled._cache, _Cache):
        compiled.compile(types)
    elif stored := compiled._cache._load_overload(types, compiled.targetctx):
        compiled.add_overload(stored)
    else:
        with Path(compiled.stats.cache_path, "lock").open("a") as lock:
            with suppress(OSError):  # Where there are no locks, jobs only compile side by side.
                fcntl.flock(lock, fcntl.LOCK_EX)
            compiled.compile(types)
    compiled.disable_compile()
