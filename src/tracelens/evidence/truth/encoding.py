"""A truth as JSON text, whether a script returned it or a caller of the API gave it."""

import json
from contextlib import suppress
from typing import Any


def json_text(truth: Any) -> str:
    """Raises TypeError, ValueError or RecursionError for what is not data.

    Plain data is spared the conversion and its imports. The `default` of json.dumps would not do: it is given no keys.
    """
    with suppress(TypeError):
        return json.dumps(truth, allow_nan=False)
    from tracelens.evidence.truth.values import as_json

    return json.dumps(as_json(truth), allow_nan=False)
