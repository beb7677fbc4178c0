import numpy as np
import pytest
from numba import config

from tabsense.compiled import compiled


def add_one(values):
    values[0] += 1


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def adds_once():
    values = np.zeros(1)
    compiled(add_one)(values)
    return values.tolist() == [1]


@pytest.mark.parametrize(("suffix", "content"), [("nbi", b""), ("nbc", b"not a pickle")])
def test_a_damaged_cache_is_passed_over_and_then_written_anew(cache, suffix, content):
    assert adds_once()
    (damaged,) = cache.rglob(f"*.{suffix}")
    damaged.write_bytes(content)
    assert adds_once() and adds_once()
    assert damaged.read_bytes() != content


def test_a_full_disk_stops_nothing(cache, monkeypatch):
    def no_space(*paths):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.replace", no_space)
    assert adds_once()
    assert not list(cache.rglob("*.nb[ic]"))
