import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from vepcal_assets.files.info import KeyValues

cells = st.lists(
    st.sampled_from(["A", "AB", "=", "A=", "AB=", "A_LONGER_KEY=", "A_LONGER_", ";", "1", "\N{MICRO SIGN}"])
).map("".join)


@settings(max_examples=300)
@given(st.lists(st.none() | cells), st.sampled_from(["A", "AB", "A_LONGER_KEY"]), st.integers(0, 2))
def test_values_are_what_splitting_gives(rows, key, skipped):
    def values(cell):
        pairs = (cell or "").split(";")
        return ",".join(pair.removeprefix(f"{key}=") for pair in pairs if pair.startswith(f"{key}="))

    found = KeyValues(pa.array(rows, pa.string())[skipped:]).values(key)
    assert found.to_pylist() == [values(cell) for cell in rows[skipped:]]
