"""Copies a bundled suite to a folder of the user's, where it can be edited."""

import shutil
from pathlib import Path

from tracelens.errors import TracelensError


def copy_suite(file: Path, folder: Path) -> Path:
    """Copies the suite and the files beside it into a new folder, and gives the copy of its own file."""
    try:
        folder.mkdir(parents=True)
        for one in filter(Path.is_file, file.parent.iterdir()):
            shutil.copyfile(one, folder / one.name)
    except FileExistsError:
        raise TracelensError(f"{folder} is there already. Name a new folder, or use that one with --suite.") from None
    except OSError as error:
        raise TracelensError(f"{folder}: the suite could not be copied: {error.strerror or error}") from None
    return folder / file.name
