import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

import tercel

SOURCE = Path(__file__).parents[2]


def test_a_frame_is_replayed_and_its_names_stay_text():
    history = pandas.DataFrame(
        {
            "job_id": ["007", "8"],
            "user": ["NA", "=cmd()"],
            "submit": pandas.to_datetime(["2024-03-01 08:00:00+01:00", "2024-03-01 08:01:00+01:00"]),
            "runtime": pandas.to_timedelta(["2h", "30min"]),
            "cores": [4, 1],
        }
    )
    jobs = tercel.run(platform="pool:4", trace=history.set_index("job_id"), set={"platform.scheduler.kind": "fcfs"})
    assert list(jobs["job_id"]) == ["007", "8"]
    assert list(jobs["user"]) == ["NA", "=cmd()"]
    assert list(jobs["wait_s"]) == [0, 7200 - 60]
    assert jobs.attrs["summary"]["core_hours"] == 8.5


def test_a_failure_carries_the_commands_message():
    with pytest.raises(tercel.TercelError, match='did you mean "kestrel"') as raised:
        tercel.run(platform="kestrl")
    assert raised.value.status == 2


def test_a_study_of_a_frame_can_be_run_again(tmp_path):
    study = tmp_path / "study.textproto"
    study.write_text(
        'scenario { platform { base: "pool:1" } window { warm_up: "0" cool_down: "0" } } replicates: 1\n'
        'variants { name: "two" set: "platform.base=pool:2" }'
    )
    history = pandas.DataFrame({"submit": [0, 0, 100], "runtime": [30, 30, 30], "cores": [1, 1, 1]})
    for _ in range(2):
        results = tercel.sweep(study, trace=history, out=tmp_path / "out")
    assert tercel.differences(results, "mean_wait_s").loc["two", "change"] == pytest.approx(-10)
    with pytest.raises(ValueError, match="whole study"):
        tercel.differences(results[results["variant"] == "two"])


@pytest.mark.parametrize(
    ("function", "study"), [(tercel.price, "kestrel-gpu-rate"), (tercel.procure, "kempner-expansion")]
)
def test_both_questions_give_their_tables(function, study):
    small = {"workload.jobs": 3000, "window.warm_up": "10%", "window.cool_down": "10%", "replicates": 2}
    accounts = function(study, table="accounts", set=small)
    assert {"variant", "account", "charge"} <= set(accounts.columns)
    assert accounts.attrs["summary"]["replicates"] == 2


def test_each_case_is_predicted():
    cases = pandas.DataFrame(index=pandas.Index([1e9, 2e9], name="size"))
    times = tercel.predict("stream", cases, device="h100-sxm", devices=1)["seconds"]
    assert times[2e9] / times[1e9] == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_it(tmp_path, source):
    def call(*command, **options):
        return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout

    checkout = tmp_path / "checkout"
    shutil.copytree(SOURCE / "tools/python", checkout / "tools/python")
    shutil.copy(SOURCE / "pyproject.toml", checkout)
    pip = (sys.executable, "-m", "pip")
    offline = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")
    if source == "wheel":
        call(*pip, "wheel", *offline, "--wheel-dir", tmp_path, checkout)
        package = next(tmp_path.glob("tercel-*.whl"))
    else:
        for step in (["init"], ["add", "."], ["commit", "--message=All"]):
            call("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *step, cwd=checkout)
        package = f"git+{checkout.as_uri()}"
    call(*pip, "install", *offline, "--target", tmp_path / "site", package)
    shutil.rmtree(checkout)
    script = "import tercel.policy; print(tercel.__file__, len(tercel.run('ncsa-ac', set={'workload.jobs': 5})))"
    printed = call(sys.executable, "-c", script, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
    assert printed.split() == [str(tmp_path / "site/tercel/__init__.py"), "5"]
    assert (tmp_path / "site/tercel/py.typed").exists()
