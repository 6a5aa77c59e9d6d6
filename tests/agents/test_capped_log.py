import random

import pytest

from punchlist.system.capped_log import CappedLog


@pytest.mark.parametrize("size", [0, 200, 201, 299, 300, 301, 5000])
def test_a_log_keeps_both_ends_and_stays_bounded_while_it_is_written(tmp_path, size):
    chance, path = random.Random(size), tmp_path / "log"
    data, log, written = chance.randbytes(size), CappedLog(str(path), kept=100), 0
    while written < size:
        piece = data[written : written + chance.choice([1, 7, 60, 450])]
        log.write(piece)
        written += len(piece)
        kept = path.read_bytes()
        assert len(kept) < 350
        assert kept.startswith(data[:written][:100])
        assert kept.endswith(data[:written][-100:])
    log.close()
    cut = f"\n[{size - 200:,} bytes of output were cut here]\n".encode()
    assert path.read_bytes() == (data if size <= 200 else data[:100] + cut + data[-100:])
