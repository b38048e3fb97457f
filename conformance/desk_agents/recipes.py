"""Runs the recipes of docs/formats.md as they are printed there, so that the page stays true."""

import ast
import asyncio
import json
import os
import re
from pathlib import Path
from typing import Any

PAGE = Path(os.environ["RECIPES"])


def follow(framework: str, **names: Any) -> dict[str, Any]:
    """`names` are what the recipe takes for granted. Gives its variables, and what it wrote as `saved`."""
    section = PAGE.read_text("utf-8").partition(f"\n**{framework}")[2]
    recipe = re.findall(r"```python\n(.*?)```", section, re.DOTALL)[0]
    variables = {"json": json, "Path": Path, **names}
    if awaited := eval(compile(recipe, PAGE, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), variables):
        asyncio.run(awaited)
    variables["saved"] = Path("run.json").read_bytes()
    Path("run.json").unlink()
    return variables
