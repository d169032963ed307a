"""Small files that stand for vast ones are refused by a process that has little memory."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="limits memory as Linux does")

READ_ALL = """
import json, pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
import pyarrow
pyarrow.set_cpu_count(1)  # each thread's stack would count
from jaxnrt import read
from jaxnrt.models.model_file import reading_model
outcomes = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        reading_model(path).__enter__() if path.stem == "model" else read(path)
    except (ValueError, MemoryError) as error:
        outcomes[path.name] = f"{type(error).__name__}: {error}"
print(json.dumps(outcomes))
"""


def write_npz(path, **arrays):
    """A tuple stands for an array whose header claims that shape, with no numbers after it."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, values in arrays.items():
            file = io.BytesIO()
            if isinstance(values, tuple):
                header = {"descr": "<i8", "fortran_order": False, "shape": values}
                np.lib.format.write_array_header_1_0(file, header)
            else:
                np.save(file, values)
            archive.writestr(f"{name}.npy", file.getvalue())


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vast")
    sixteen_mebibytes = gzip.compress(b"1,apple\n" * 2**21)
    (folder / "vast.csv.gz").write_bytes(sixteen_mebibytes * 64 * 17)
    (folder / "large.csv.gz").write_bytes(sixteen_mebibytes * 64 * 2)

    rows = np.arange(2**15, dtype=np.int32)
    texts = pyarrow.DictionaryArray.from_arrays(0 * rows, ["apple " * 100_000])
    lists = pyarrow.ListArray.from_arrays(rows, texts)
    objects = pyarrow.StructArray.from_arrays([rows, texts], ["number", "words"])
    columns = {"texts": texts, "lists": lists, "objects": objects, "parts/one": texts}
    (folder / "parts").mkdir()
    for name, column in columns.items():
        table = pyarrow.table({"id": rows[: len(column)], "text": column})
        parquet.write_table(table, folder / f"{name}.parquet", store_schema=False)

    matrix = {"data": [1], "indices": [0], "indptr": [0, 1], "shape": [1, 1]}
    write_npz(folder / "header.npz", **matrix | {"data": (10**12,)}, format="csr")
    write_npz(folder / "shape.npz", data=[1], row=[0], col=[0], shape=[10**12, 5], format="coo")
    links = {f"adj_{name}": values for name, values in matrix.items()}
    write_npz(folder / "graph.npz", **links, attr_matrix=(10**10, 0))
    write_npz(folder / "model.npz", description=(10**12,))
    return json.loads(subprocess.check_output([sys.executable, "-c", READ_ALL, folder]))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("vast.csv.gz", "would unpack to about 17 GiB"),
        ("large.csv.gz", "does not fit in memory once unpacked"),
        ("texts.parquet", "more than the limit"),
        ("lists.parquet", "more than the limit"),
        ("objects.parquet", "more than the limit"),
        ("parts", "more than the limit"),
        ("header.npz", "data.npy claims the shape (1000000000000,)"),
        ("shape.npz", "claims 1,000,000,000,000 documents"),
        ("graph.npz", "for 10,000,000,000 documents"),
        ("model.npz", "description.npy claims the shape"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(outcomes, name, message):
    assert name in outcomes[name]
    assert message in outcomes[name]
