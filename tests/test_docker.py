"""What can be checked of the images without a Docker engine."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


def test_the_files_copied_into_an_image_build_the_whole_package(tmp_path):
    recipe = (CHECKOUT / "docker" / "Dockerfile").read_text(encoding="utf-8")
    copied = " ".join(re.findall(r"^COPY (.+) /source\S*$", recipe, re.MULTILINE)).split()
    rules = (CHECKOUT / ".dockerignore").read_text(encoding="utf-8").splitlines()
    assert set(copied) == {rule[1:] for rule in rules if rule.startswith("!")}

    for name in copied:
        copy = shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy
        copy(CHECKOUT / name, tmp_path / name)
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(build, cwd=tmp_path, check=True)
    (wheel,) = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"jaxnrt/cli/__init__.py", "jaxnrt/report/assets/page.html"} <= {*archive.namelist()}
