import os
import subprocess
import sys

import pytest

KERNEL = """
from engine.kernels import kernel
from helpers import double
from constants import OFFSET

@kernel
def answer(x):
    return double(x) + OFFSET

print(answer(10), sum(answer.stats.cache_hits.values()))
"""
HELPER = "from engine.kernels import inner_kernel\n@inner_kernel\ndef double(x): return {} * x"


def write(folder, factor, offset):
    (folder / "main.py").write_text(KERNEL)
    (folder / "helpers.py").write_text(HELPER.format(factor))
    (folder / "constants.py").write_text(f"OFFSET = {offset}")
    return folder


def start(folder):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-B", folder / "main.py"]
    return subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE)


def answer_and_cache_hits(process):
    return process.communicate()[0].split()


def test_a_cached_kernel_is_compiled_again_when_a_helper_or_a_constant_elsewhere_changes(tmp_path):
    assert answer_and_cache_hits(start(write(tmp_path, 2, 1))) == ["21", "0"]
    assert answer_and_cache_hits(start(write(tmp_path, 3, 1))) == ["31", "0"]
    assert answer_and_cache_hits(start(write(tmp_path, 3, 5))) == ["35", "0"]


def test_of_two_processes_that_start_together_one_compiles_and_the_other_loads(tmp_path):
    both = [start(write(tmp_path, 2, 1)), start(tmp_path)]
    assert sorted(map(answer_and_cache_hits, both)) == [["21", "0"], ["21", "1"]]


def one_bit_flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [("*.nbi", lambda data: b""), ("*.nbc", lambda data: b""), ("*.nbc", one_bit_flipped)],
)
def test_a_damaged_cache_file_is_a_miss_and_is_replaced(tmp_path, pattern, damage):
    answer_and_cache_hits(start(write(tmp_path, 2, 1)))
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert answer_and_cache_hits(start(tmp_path)) == ["21", "0"]
    assert answer_and_cache_hits(start(tmp_path)) == ["21", "1"]
