from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from punchlist.config import clones_folder


def test_checkouts_that_claim_clones_at_once_get_a_folder_each(tmp_path):
    checkouts = [SimpleNamespace(folder=str(tmp_path / f"host{number}")) for number in range(4)]
    with ThreadPoolExecutor(len(checkouts)) as pool:
        for store in range(100):
            folders = pool.map(clones_folder.claim, checkouts, [f"contended-{store}"] * len(checkouts))
            assert len(set(folders)) == len(checkouts)
