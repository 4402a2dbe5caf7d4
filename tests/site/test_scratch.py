import subprocess
import sys

from evoweb.scratch import NamelessUploads, scratch_folder

KILLED = """
import os, sys
from pathlib import Path
from evoweb.scratch import scratch_folder

with scratch_folder(Path(sys.argv[1])) as folder:
    (folder / "draft").write_text("half")
    os._exit(9)
"""


def test_the_next_attempt_removes_what_a_killed_one_left_and_nothing_else(tmp_path):
    (tmp_path / "mine").mkdir()
    with scratch_folder(tmp_path) as busy:
        (busy / "draft").write_text("in use")
        assert subprocess.run([sys.executable, "-c", KILLED, tmp_path]).returncode == 9
        assert len(list(tmp_path.glob("*/draft"))) == 2
        with scratch_folder(tmp_path) as new:
            assert set(tmp_path.iterdir()) == {tmp_path / "mine", busy, new}
    assert list(tmp_path.iterdir()) == [tmp_path / "mine"]


def test_an_upload_on_its_way_has_no_file_to_leave_behind(tmp_path, settings):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path
    handler = NamelessUploads()
    handler.new_file("file", "table.csv", "text/csv", 3)
    handler.receive_data_chunk(b"a,b", 0)
    assert list(tmp_path.iterdir()) == []
    with handler.file_complete(3) as file:
        assert file.read() == b"a,b"
