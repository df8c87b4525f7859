"""What `detect` writes. Each output takes its real name only once it is finished."""

from .finding import Finding, Sink
from .folder import all_outputs
from .tables import jsonl_output

__all__ = ["Finding", "Sink", "all_outputs", "jsonl_output"]
