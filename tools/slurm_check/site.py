"""A small Slurm site, and what is done on it."""

from dataclasses import dataclass, field
from pathlib import Path

# Each user's account.
USERS = {"ann": "physics", "bob": "physics", "cy": "optics", "dee": "biology"}
# A file system in memory, which only its own lab sees.
WORK = Path("/tmp/lab")
# How long a node that was powered down takes to come back.
BOOT_S = 10


@dataclass
class Nodes:
    prefix: str
    count: int
    sockets: int
    cores_per_socket: int
    memory_mib: int
    threads: int = 1
    # By type, which is empty if the site names none.
    gpus: dict[str, int] = field(default_factory=dict)
    shards: int = 0
    more: str = ""

    @property
    def cpus(self) -> int:
        return self.sockets * self.cores_per_socket * self.threads

    @property
    def hosts(self) -> list[str]:
        return [f"{self.prefix}{number + 1}" for number in range(self.count)]

    def line(self, host: str) -> str:
        gres = [":".join(filter(None, ["gpu", model, str(count)])) for model, count in self.gpus.items()]
        gres += [f"shard:{self.shards}"] if self.shards else []
        return (
            f"NodeName={host} Sockets={self.sockets} CoresPerSocket={self.cores_per_socket} "
            f"ThreadsPerCore={self.threads} RealMemory={self.memory_mib} {self.more}"
            + (f" Gres={','.join(gres)}" if gres else "")
        )


@dataclass
class Job:
    at: float
    user: str
    runtime: int
    options: list[str]


@dataclass
class Site:
    nodes: list[Nodes]
    settings: dict[str, str] = field(default_factory=dict)
    # By name, the rest of its line.
    partitions: dict[str, str] = field(default_factory=dict)
    topology: str = ""
    # Lines of slurmdbd.conf.
    database: str = ""
    # Commands of sacctmgr.
    accounting: list[str] = field(default_factory=list)
    # Commands of scontrol, each with its second.
    events: list[tuple[float, str]] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    # What it was drawn to try.
    features: list[str] = field(default_factory=list)

    def hosts(self) -> list[str]:
        return [host for nodes in self.nodes for host in nodes.hosts]

    def conf(self) -> str:
        lines = [f"{key}={value}" for key, value in self.settings.items()]
        lines += [nodes.line(host) for nodes in self.nodes for host in nodes.hosts]
        lines += [f"PartitionName={name} {rest}" for name, rest in self.partitions.items()]
        return "\n".join(lines) + "\n"

    def files(self, devices: Path) -> dict[str, str]:
        """Those beside slurm.conf, with `devices` as the folder of the GPUs' files."""
        gres = ""
        for nodes in self.nodes:
            start = f"NodeName={','.join(nodes.hosts)} Name="
            models = [model for model, count in nodes.gpus.items() for _ in range(count)]
            for number, model in enumerate(models):
                gres += f"{start}gpu {f'Type={model} ' if model else ''}File={devices}/gpu{number}\n"
            gres += f"{start}shard Count={nodes.shards}\n" if nodes.shards else ""
        return {"gres.conf": gres} | ({"topology.conf": self.topology} if self.topology else {})
