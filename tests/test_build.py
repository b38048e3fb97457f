from tracelens.build import build_digest


def test_a_reader_plugin_and_its_version_are_part_of_the_build(tmp_path, monkeypatch):
    """A worker without the plugin would pass its logs over, and a new version may read them differently."""
    digest_now = build_digest.__wrapped__
    digests = [digest_now()]
    (about := tmp_path / "desk_logs.dist-info").mkdir()
    (about / "entry_points.txt").write_text("[tracelens.readers]\ndesk = desk_logs:read\n")
    monkeypatch.syspath_prepend(tmp_path)
    for version in ("1.0", "1.1", "1.0"):
        (about / "METADATA").write_text(f"Name: desk-logs\nVersion: {version}\n")
        digests.append(digest_now())
    assert len(set(digests)) == 3
    assert digests[1] == digests[3]
