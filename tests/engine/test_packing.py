import io
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from engine.errors import InputError
from engine.records import pack, unpack, unpacked_bytes

any_array = arrays.arrays(
    st.sampled_from(["?", "u1", "i4", "u8", "f4", "f8", "U3"]),
    arrays.array_shapes(min_dims=0, min_side=0),
)
layouts = st.sampled_from([np.asarray, np.transpose, np.flip])


@given(st.lists(st.tuples(any_array, layouts), max_size=4))
def test_arrays_come_back_as_kernels_expect_them(drawn):
    given_arrays = [np.asarray(layout(array)) for array, layout in drawn]
    record = unpack(pack({"arrays": given_arrays, "text": "\0array", "count": np.int64(2**60)}))
    assert (record["text"], record["count"]) == ("\0array", 2**60)
    for before, after in zip(given_arrays, record["arrays"], strict=True):
        np.testing.assert_array_equal(after, before, strict=True)
        assert after.flags.aligned and after.flags.writeable
        assert after.flags.fnc == before.flags.fnc


def test_python_objects_are_neither_stored_nor_loaded():
    with pytest.raises(TypeError):
        pack({"objects": np.array([None])})
    document = rb'{"format": 1, "record": {"\u0000array": ["O", [1], 0, "C"]}}'
    for data in (np.ones(8, np.uint8), np.array([None])):
        file = io.BytesIO()
        np.savez(file, json=np.frombuffer(document, np.uint8), data=data)
        with pytest.raises(InputError, match="damaged"):
            unpack(file.getvalue())


@given(st.data())
def test_a_damaged_file_is_refused_or_unharmed(data):
    packed = bytearray(pack({"values": np.arange(40)}))
    packed[data.draw(st.integers(0, len(packed) - 1))] ^= 0x55
    try:
        record = unpack(bytes(packed))
    except InputError:
        return
    np.testing.assert_array_equal(record["values"], np.arange(40))


def test_a_file_cut_short_is_refused_or_unharmed():
    packed = pack({"values": np.arange(40)})
    for length in range(len(packed) - 4):  # the last four bytes are only the checksum
        with pytest.raises(InputError, match="damaged"):
            unpack(packed[:length])


def test_a_later_format_asks_for_an_upgrade():
    with pytest.raises(InputError, match=r"format 3\. Upgrade"):
        unpack(pack({}).replace(b"evoweb\2", b"evoweb\3"))


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_packing_and_unpacking_make_no_further_copy(kind):
    values = np.random.default_rng(0).integers(0, 256, 2**24, np.uint8)
    tracemalloc.start()
    packed = pack({"values": values})
    packing = tracemalloc.get_traced_memory()[1]
    packed = kind(packed)
    tracemalloc.clear_traces()
    record = unpack(packed)
    unpacking = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max(packing, unpacking) < 1.2 * values.nbytes
    assert unpacked_bytes(packed) == pytest.approx(values.nbytes, abs=200)
    assert np.array_equal(record["values"], values)
