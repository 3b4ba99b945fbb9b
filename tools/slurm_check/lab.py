"""A private Slurm with accounting, whose nodes are emulated on this machine.

It lives in namespaces of its own, with only a loopback interface, so several can run at once and none outlives its
process. It needs root.
"""

import os
import re
import shlex
import stat
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from slurm_check.site import BOOT_S, USERS, WORK, Job, Site

NAMESPACES = ["unshare", "--net", "--uts", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
PROGRAMS = ["sacct", "sacctmgr", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "slurmctld", "slurmd", "slurmdbd"]
PACKAGES = "iproute2 mariadb-server munge slurm-client slurm-wlm-mysql-plugin slurmctld slurmd slurmdbd"
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

PLUMBING = f"""ClusterName=lab
SlurmctldHost=head(127.0.0.1)
SlurmUser=root
AuthInfo=socket={WORK}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={WORK}/state
SlurmdSpoolDir={WORK}/spool-%n
SlurmctldPidFile={WORK}/slurmctld.pid
SlurmdPidFile={WORK}/slurmd-%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/pgid
MailProg=/bin/true
ReturnToService=2
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass={WORK}/munge.socket
"""
BOOT = f"""#!/bin/sh
export PATH={SYSTEM_PATH} SLURM_CONF={WORK}/slurm.conf
for host in $(scontrol show hostnames "$1"); do
  (kill "$(cat {WORK}/slurmd-$host.pid)"; sleep {BOOT_S - 1}; setsid slurmd -b -N "$host") &
done
wait
"""
DATABASE = f"""AuthInfo=socket={WORK}/munge.socket
DbdHost=head
DbdAddr=127.0.0.1
SlurmUser=root
PidFile={WORK}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""


def why_unavailable(root: Path) -> str:
    """Empty if a lab can be made."""
    needed = [root / "usr/sbin/slurmdbd", Path("/usr/sbin/mariadbd"), Path("/usr/sbin/munged")]
    if not all(program.exists() for program in needed):
        return f"it needs the packages {PACKAGES}"
    return (
        "private namespaces need root" if subprocess.run([*NAMESPACES, "true"], capture_output=True).returncode else ""
    )


def enter_namespaces() -> None:
    """Runs this same command again inside them, and exits with its status. Inside, it returns."""
    if os.environ.get("TERCEL_IN_LAB"):
        return
    # The shell stays as process 1, where it reaps the daemons of job steps.
    inside = [*NAMESPACES, "sh", "-c", '"$@"; exit', "sh", sys.executable, "-B", *sys.argv]
    sys.exit(subprocess.call(inside, env={**os.environ, "TERCEL_IN_LAB": "1"}))


class Lab:
    """Requires `enter_namespaces`. `root` holds the Slurm to use: `/`, or a tree that debootstrap made."""

    def __init__(self, site: Site, root: Path) -> None:
        self.site = site
        self.root = root
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self.environment = {"PATH": f"{WORK}/bin:{SYSTEM_PATH}", "SLURM_CONF": f"{WORK}/slurm.conf", "TZ": "UTC"}
        self._build_host()
        self._start_database()
        self.run("sacctmgr -i add cluster lab")
        self.start_controller(site.conf())
        for host in site.hosts():
            self._start(f"slurmd -D -N {host}", host)
        self.wait_for("the nodes", lambda: set(self.run("sinfo -h -N -o %t", check=False).split()) == {"idle"})
        for command in site.accounting:
            self.run(f"sacctmgr -i {command}")

    def run(self, command: str | Sequence[object], user: str = "root", check: bool = True) -> str:
        words = shlex.split(command) if isinstance(command, str) else list(map(str, command))
        if user != "root":
            # The wrappers of Slurm's commands need that one power.
            powers = ["--inh-caps=+sys_chroot", "--ambient-caps=+sys_chroot"]
            words = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", *powers, *words]
        done = subprocess.run(words, env=self.environment, cwd=WORK, capture_output=True, text=True)
        if check and done.returncode != 0:
            raise RuntimeError(f"{shlex.join(words)}: {done.stdout}{done.stderr}")
        return done.stdout

    def submit(self, job: Job) -> str:
        """Returns its id, which is empty if Slurm refuses it."""
        command = ["sbatch", "--parsable", "--output=/dev/null", *job.options, WORK / "job", job.runtime]
        return self.run(command, job.user, check=False).strip()

    def wait_for(self, what: str, is_ready: Callable[[], bool], seconds: float = 120) -> None:
        deadline = time.time() + seconds
        while not is_ready():
            for name, daemon in self.daemons.items():
                if daemon.poll() is not None and name not in self.site.hosts():
                    raise RuntimeError(f"{name} stopped: {(WORK / f'{name}.log').read_text()[-2000:]}")
            if time.time() > deadline:
                raise RuntimeError(f"gave up waiting for {what}: {(WORK / 'slurmctld.log').read_text()[-2000:]}")
            time.sleep(0.3)

    def start_controller(self, conf: str) -> None:
        """Stops any that is running."""
        if running := self.daemons.pop("slurmctld", None):
            running.terminate()
            running.wait()
        ports = iter(range(17001, 18000))
        here = "NodeHostname=head NodeAddr=127.0.0.1"
        conf = re.sub(r"(?m)^NodeName=\w+(?= )", lambda name: f"{name[0]} {here} Port={next(ports)}", conf)
        (WORK / "slurm.conf").write_text(PLUMBING + conf)
        self._start("slurmctld -D")
        self.wait_for("slurmctld", lambda: " is UP" in self.run("scontrol ping", check=False))

    def _start(self, command: str, name: str = "") -> None:
        name = name or command.split()[0]
        with (WORK / f"{name}.log").open("w") as log:
            self.daemons[name] = subprocess.Popen(
                command.split(), env=self.environment, cwd=WORK, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _write(self, name: str, text: str, mode: int = 0o644) -> None:
        (WORK / name).write_text(text)
        (WORK / name).chmod(mode)

    def _build_host(self) -> None:
        WORK.mkdir(exist_ok=True)
        self.run(f"mount -t tmpfs -o mode=755 lab {WORK}")
        # With 127.0.0.1 as the only address, glibc resolves no IPv4 name.
        for command in ("hostname head", "ip link set lo up", "ip address add 127.0.0.2/8 dev lo"):
            self.run(command)
        ids = {"root": 0, "nobody": 65534} | {user: 5000 + number for number, user in enumerate(USERS)}
        self._write("hosts", "127.0.0.1 head localhost\n")
        self._write("passwd", "".join(f"{user}:x:{number}:{number}::/:/bin/sh\n" for user, number in ids.items()))
        self._write("group", "".join(f"{user}:x:{number}:\n" for user, number in ids.items()))
        for root in {Path("/"), self.root}:
            for name in ("hosts", "passwd", "group"):
                (root / "etc" / name).open("a").close()
                self.run(f"mount --bind {WORK / name} {root / 'etc' / name}")
        for shared in [] if self.root == Path("/") else [WORK, Path("/dev"), Path("/proc"), Path("/sys")]:
            (self.root / shared.relative_to("/")).mkdir(exist_ok=True)
            self.run(f"mount --rbind {shared} {self.root / shared.relative_to('/')}")
        for folder in ("bin", "state"):
            (WORK / folder).mkdir()
        for program in PROGRAMS:
            wrapper = f'#!/bin/sh\nPATH={SYSTEM_PATH} exec chroot {self.root} {program} "$@"\n'
            self._write(f"bin/{program}", wrapper, 0o755)
        for number in range(16):
            os.mknod(WORK / f"gpu{number}", stat.S_IFCHR | 0o666, os.makedev(1, 3))
        for name, text in self.site.files(WORK).items():
            self._write(name, text)
        self._write("job", '#!/bin/sh\nexec sleep "$1"\n', 0o755)
        self._write("boot", BOOT, 0o755)
        self._write("slurm.conf", PLUMBING)
        self._write("cgroup.conf", "CgroupPlugin=disabled\n" if self.version() >= "24.05" else "")

    def version(self) -> str:
        return self.run("slurmctld -V").split()[-1]

    def _start_database(self) -> None:
        self._write("munge.key", os.urandom(64).hex(), 0o600)
        files = " ".join(f"--{kind}-file={WORK}/munge.{kind}" for kind in ("key", "pid", "seed"))
        self._start(f"munged --foreground --force --socket={WORK}/munge.socket {files}")
        options = f"--no-defaults --user=root --datadir={WORK}/database --tmpdir={WORK} --innodb-log-file-size=16M"
        # Otherwise some releases reserve terabytes of address space.
        options += " --loose-innodb-buffer-pool-size-max=128M"
        self.run(f"mariadb-install-db {options} --skip-test-db --auth-root-authentication-method=normal")
        socket = f"--socket={WORK}/database.socket"
        self._start(f"mariadbd {options} --bind-address=127.0.0.1 {socket} --pid-file={WORK}/database.pid")
        self.wait_for("MariaDB", lambda: "alive" in self.run(f"mariadb-admin --no-defaults {socket} ping", check=False))
        self._write("slurmdbd.conf", DATABASE + self.site.database, 0o600)
        self._start("slurmdbd -D")
        self.wait_for("slurmdbd", lambda: "normal" in self.run("sacctmgr -n show qos", check=False))
