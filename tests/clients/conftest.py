import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Keeps the bridge's cache of catalogues apart from the user's, and from other tests'."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
