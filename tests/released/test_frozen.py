import hashlib
from pathlib import Path

HERE = Path(__file__).parent
DIGESTS = {
    "8529390/06_gcn-grades.csv": "3deafebdcbd77d84",
    "8529390/06_gcn.ipynb": "9d11de6e481e7404",
    "8529390/14_mine-grades.csv": "f7a548659970a681",
    "8529390/course.tar.xz": "428c289711c3766b",
    "8529390/student.tar.xz": "009d74a5e2eaa71e",
}


def test_the_files_of_each_release_are_as_it_wrote_them():
    files = [path for path in HERE.glob("*/*") if path.parent.name != "__pycache__"]
    found = {
        path.relative_to(HERE).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        for path in files
    }
    assert found == DIGESTS
