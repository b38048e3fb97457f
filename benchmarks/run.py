"""Times tracelens, beside its peers where it has any, and prints the tables of docs/performance.md."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from pathlib import Path

from at_scale import cluster, large_study, live_log, long_conversation
from beside_peers import in_process, reading, whole_process
from commands import batches, growth, one_run, screens
from features import features
from measure import HERE, PEER_PYTHON, PEERS, Bench, Table
from studies import studies

PAGE = HERE.parent / "docs/performance.md"
PARTS: dict[str, Callable[[Bench], Table]] = {
    part.__name__: part
    for part in (
        in_process,
        whole_process,
        studies,
        growth,
        features,
        one_run,
        batches,
        reading,
        screens,
        long_conversation,
        live_log,
        large_study,
        cluster,
    )
}


def install_peers() -> None:
    requirements, installed = HERE / "peers/requirements.txt", PEERS / "requirements.txt"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        venv.create(PEERS, with_pip=True)
        subprocess.run([PEER_PYTHON, "-m", "pip", "install", "-q", "-r", requirements], check=True)
        installed.write_text(requirements.read_text())


def printed(table: Table) -> str:
    """As Markdown. Each row is printed as soon as it has been measured."""
    lines: list[str] = []
    for row in table:
        lines.append("| " + " | ".join(map(str, row)) + " |\n" + ("" if lines else "|---" * len(row) + "|\n"))
        print(lines[-1], end="", flush=True)
    return "".join(lines)


def put_on_page(part: str, table: str) -> None:
    """In place of the first table under the heading that names the part."""
    first_table = rf"(?m)(^#+ .*\(`{part}`\)\n(?:[^|#\n].*\n|\n)*)(?:\|.*\n)+"
    text, found = re.subn(first_table, lambda match: match[1] + table, PAGE.read_text())
    if not found:
        raise SystemExit(f"{PAGE} has no table under a heading that ends in (`{part}`)")
    PAGE.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--repeats", type=int, default=3, help="beside a peer, the median of this many is given")
    parser.add_argument("--write", action="store_true", help="also put the tables into docs/performance.md")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    install_peers()
    # An installed package has been compiled to bytecode, and a checkout may not have been.
    subprocess.run([sys.executable, "-m", "compileall", "-q", HERE.parent / "src"], check=True)
    print(f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}")
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.repeats)
        for name in options.parts or PARTS:
            print(f"\n## {name}\n")
            began = time.perf_counter()
            try:
                table = printed(PARTS[name](bench))
                if options.write:
                    put_on_page(name, table)
            except (SystemExit, OSError) as error:  # the other parts are still worth having
                failed.append(name)
                print(error, file=sys.stderr)
            print(f"\n({name} took {time.perf_counter() - began:.0f} s)", file=sys.stderr)
    if failed:
        raise SystemExit(f"these parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
