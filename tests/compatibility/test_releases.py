import os
import re
import subprocess
from pathlib import Path

import pytest
from releases import SOURCE, Trial, promised_by, releases

BUILD = Path(os.environ["TERCEL_BUILD"])


@pytest.mark.parametrize("release", releases(), ids=lambda path: path.name)
def test_what_worked_in_a_release_still_works(release, tmp_path):
    trial = Trial(BUILD, release, tmp_path)
    trial.run_commands()
    promised = promised_by(release)
    assert {"flag", "column", "key", "field"} <= {name.split()[0] for name in promised}
    assert sorted(promised - trial.names()) == []


def test_the_version_is_the_same_everywhere():
    version = subprocess.check_output([BUILD / "bin/tercel", "--version"], text=True).split()[1]
    for name in ("pyproject.toml", "CITATION.cff"):
        assert re.search(r"^version\W+([\d.]+)", (SOURCE / name).read_text(), re.MULTILINE)[1] == version
