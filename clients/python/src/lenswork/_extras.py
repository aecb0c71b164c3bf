"""The optional libraries. None is imported before it is needed."""

import functools
import importlib
import importlib.util
import sys

_EXTRAS = {"pyarrow": "arrow", "pandas": "pandas", "polars": "polars"}


@functools.cache
def has_arrow() -> bool:
    return importlib.util.find_spec("pyarrow") is not None


def require(library: str) -> None:
    """Import `library` and pyarrow, through which all tables pass, or say which extra brings them."""
    for name in (library, "pyarrow"):
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as cause:
            extra = f"lenswork[{_EXTRAS[library]}]"
            raise ImportError(f"this needs {name}, which is not installed; install the extra {extra}") from cause


def trace_headers() -> dict[str, str]:
    """The W3C headers of the current OpenTelemetry span. There is none in a program that has not imported the API."""
    headers: dict[str, str] = {}
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(headers)
    return headers


def is_instance(value: object, library: str, *classes: str) -> bool:
    """Like `isinstance`, but a library that nobody has imported stays so."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in classes))
