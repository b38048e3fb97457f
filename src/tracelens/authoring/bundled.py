"""Copies a bundled suite to a folder of the user's, where it can be edited."""

import os
import shutil
from pathlib import Path

from tracelens.errors import TracelensError
from tracelens.files import naming_errors


def copy_suite(file: Path, folder: Path) -> Path:
    """Copies the suite and the files beside it into a new folder, and gives the copy of its own file."""
    if os.path.lexists(folder):
        raise TracelensError(f"{folder} is there already. Name a new folder, or use that one with --suite.")
    with naming_errors(folder, "the suite could not be copied"):
        folder.mkdir(parents=True)
        for one in filter(Path.is_file, file.parent.iterdir()):
            shutil.copyfile(one, folder / one.name)
    return folder / file.name
