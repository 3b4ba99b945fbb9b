"""Draws a site and its jobs from a seed.

The settings are those that public slurm.conf files use, with the timers shortened so that a run takes two minutes.
"""

from random import Random
from typing import TypeVar

from slurm_check.site import USERS, WORK, Job, Nodes, Site

Choice = TypeVar("Choice")

GPU_LAYOUTS = {
    "untyped": {"": 4},
    "typed": {"a100": 4},
    "two types": {"a100": 2, "v100": 2},
    "MIG": {"a100_1g.10gb": 4, "a100_3g.40gb": 1},
    "shards": {"a100": 2},
}
LIMITS = [
    "modify qos normal set MaxTRESPerUser=cpu={cpus}",
    "modify qos normal set MaxJobsPerUser=2",
    "modify qos normal set MaxTRESPerAccount=cpu={cpus}",
    "modify qos normal set GrpTRES=cpu={more_cpus}",
    "modify qos normal set MaxSubmitJobsPerUser=4",
    "modify qos normal set MaxJobsAccruePerUser=1",
    "modify qos normal set MaxTRESPerUser=node=2",
    "modify qos normal set MaxTRESPerUser=gres/gpu=2",
    "modify qos high set MaxJobsPerUser=1",
    "modify qos high set LimitFactor=2",
    "modify qos high set Flags=OverPartQOS MaxTRESPerUser=cpu={more_cpus}",
    "modify account physics set GrpTRES=cpu={cpus}",
    "modify account physics set GrpJobs=3",
    "modify account physics set GrpTRESRunMins=cpu={cpu_minutes}",
    "modify account biology set MaxJobs=1",
    "modify user ann set MaxJobs=2",
    "modify user bob set GrpTRES=cpu={cpus}",
]


class Drawer:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.site = Site([])
        # By name.
        self.nodes_of: dict[str, list[Nodes]] = {}
        self.qos = {"normal": 3, "high": 1}
        # Priorities move once a minute at most, so to see them move the jobs must wait for that long.
        self.opening_seconds = 0

    def pick(self, weights: dict[Choice, int]) -> Choice:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def has(self, feature: str, chance: float) -> bool:
        if self.random.random() >= chance:
            return False
        self.site.features.append(feature)
        return True

    def one_of(self, weights: dict[str, int]) -> str:
        self.site.features.append(self.pick(weights))
        return self.site.features[-1]

    def draw_nodes(self) -> None:
        site = self.site
        threads = 2 if self.has("threads", 0.2) else 1
        site.nodes.append(Nodes("c", self.random.randint(1, 3), 2, self.pick({4: 1, 8: 1}), 64000, threads))
        if self.has("two kinds of CPU node", 0.3):
            weight = " Weight=10" if self.has("Weight", 0.5) else ""
            site.nodes.append(Nodes("m", 1, 2, 12, 192000, threads, more="Features=big" + weight))
        self.nodes_of["cpu"] = list(site.nodes)
        if self.has("GPUs", 0.6):
            layout = self.one_of({"untyped": 3, "typed": 5, "two types": 2, "MIG": 2, "shards": 2})
            gpus = GPU_LAYOUTS[layout]
            shards = 8 if layout == "shards" else 0
            site.nodes.append(Nodes("g", self.random.randint(1, 2), 2, 8, 128000, threads, gpus, shards))
            self.nodes_of["gpu"] = site.nodes[-1:]
            tracked = ["gpu", *(f"gpu:{model}" for model in gpus if model), *(["shard"] if shards else [])]
            site.settings["GresTypes"] = "gpu,shard" if shards else "gpu"
            site.settings["AccountingStorageTRES"] = ",".join(f"gres/{name}" for name in tracked)
        if len(site.hosts()) > 2 and self.has("topology", 0.1):
            site.settings["TopologyPlugin"] = "topology/tree"
            leaves = [f"SwitchName=s{side} Nodes={','.join(site.hosts()[side::2])}\n" for side in (0, 1)]
            site.topology = "".join(leaves) + "SwitchName=top Switches=s[0-1]\n"

    def draw_selection(self) -> None:
        settings = self.site.settings
        kind = self.one_of({"CR_Core_Memory": 10, "CR_CPU_Memory": 3, "CR_Core": 5, "CR_CPU": 2})
        settings |= {"SelectType": "select/cons_tres", "SelectTypeParameters": kind}
        if kind.endswith("Memory"):
            default = self.one_of({"DefMemPerCPU": 6, "DefMemPerNode": 1, "no default memory": 1})
            settings |= {"DefMemPerCPU": {default: "2000"}, "DefMemPerNode": {default: "16000"}}.get(default, {})
            settings |= {"MaxMemPerCPU": "6000"} if default == "DefMemPerCPU" and self.has("MaxMemPerCPU", 0.25) else {}
        timers = "bf_interval=2,bf_resolution=1,bf_window=240,sched_interval=2,batch_sched_delay=0"
        settings["SchedulerParameters"] = timers
        settings |= {"SchedulerType": "sched/builtin"} if self.has("no backfill", 0.1) else {}
        if self.has("licences", 0.12):
            settings["Licenses"] = "solver:2"
            tracked = settings.get("AccountingStorageTRES")
            settings["AccountingStorageTRES"] = ",".join(filter(None, [tracked, "license/solver"]))

    def draw_partitions(self) -> None:
        site = self.site
        billing = self.one_of({"no weights": 2, "summed weights": 2, "MAX_TRES": 1})
        site.settings |= {"PriorityFlags": "MAX_TRES"} if billing == "MAX_TRES" else {}
        if self.has("overlapping partitions", 0.3):
            self.nodes_of["all"] = site.nodes
        for name, groups in self.nodes_of.items():
            hosts = ",".join(host for nodes in groups for host in nodes.hosts)
            words = [f"Nodes={hosts}", "MaxTime=10", f"Default={'YES' if name == 'cpu' else 'NO'}"]
            typed = [f"GRES/gpu:{model}=3.5" for model in groups[-1].gpus if model]
            gpus = [*typed[:1], "GRES/gpu=8"]
            weights = ["CPU=1.5", "Mem=0.25G", *(gpus if groups[-1].gpus else [])]
            words += [] if billing == "no weights" else [f'TRESBillingWeights="{",".join(weights)}"']
            for feature, chance in {
                "OverSubscribe=EXCLUSIVE": 0.1,
                "ExclusiveUser=YES": 0.08,
                "LLN=YES": 0.1,
                "MaxCPUsPerNode=6": 0.4 if name == "all" else 0,
                "AllowAccounts=physics,optics": 0.15 if name != "cpu" else 0,
                "DefCpuPerGPU=4": 0.3 if name == "gpu" else 0,
                f"PriorityJobFactor={len(name) + len(site.partitions) * 5}": 0.3,
            }.items():
                is_whole = "OverSubscribe=EXCLUSIVE" in words
                words += [feature] if not is_whole and self.has(feature.split("=")[0], chance) else []
            site.partitions[name] = " ".join(words)

    def draw_accounts(self) -> None:
        site = self.site
        shares = [self.random.choice([1, 2, 5]) for _ in range(3)]
        site.settings["AccountingStorageEnforce"] = "associations,limits,qos"
        site.accounting += [
            f"add qos high priority=100 UsageFactor={self.pick({1: 2, 2: 1})}",
            "add qos low",
            f"add account physics fairshare={shares[0]} qos=normal,high,low defaultqos=normal",
            f"add account optics parent=physics fairshare={shares[1]} defaultqos=normal",
            f"add account biology fairshare={shares[2]} qos=normal,high,low defaultqos=normal",
            *(f"add user {user} account={account}" for user, account in USERS.items()),
        ]
        cpus = site.nodes[0].cpus
        for limit in self.random.sample(LIMITS, self.pick({0: 4, 1: 3, 2: 2, 3: 1})):
            if "gres/" not in limit or "gpu" in self.nodes_of:
                site.accounting.append(limit.format(cpus=cpus, more_cpus=2 * cpus, cpu_minutes=5 * cpus))
                site.features.append(limit.split()[4].split("=")[0])
        if self.has("partition QOS", 0.15):
            # The controller must know the QOS before a partition names it.
            site.accounting.append(f"add qos part MaxTRESPerUser=cpu={cpus + 4}")
            site.events.append((-1, "update PartitionName=cpu QoS=part"))

    def draw_priority(self) -> None:
        settings = self.site.settings
        kind = self.one_of({"first come": 3, "QOS and size": 3, "Fair Tree": 2, "classic fair-share": 1, "age": 1})
        settings |= {"PriorityType": "priority/multifactor", "PriorityCalcPeriod": "1"}
        if kind == "first come":
            return
        settings |= {"PriorityWeightQOS": "5000", "PriorityWeightPartition": "700"}
        if kind == "QOS and size":
            settings["PriorityWeightJobSize"] = "3000"
            settings |= {"PriorityFavorSmall": "YES"} if self.has("PriorityFavorSmall", 0.3) else {}
            settings |= {"PriorityWeightTRES": "CPU=-1000,Mem=900"} if self.has("PriorityWeightTRES", 0.3) else {}
            return
        self.opening_seconds = 66
        if kind == "age":
            settings |= {"PriorityWeightAge": "20000", "PriorityMaxAge": "3"}
            return
        settings |= {"PriorityWeightFairshare": "20000", "PriorityDecayHalfLife": "10"}
        if kind == "classic fair-share":
            settings["PriorityFlags"] = ",".join(filter(None, [settings.get("PriorityFlags"), "NO_FAIR_TREE"]))

    def draw_preemption(self) -> None:
        site = self.site
        if "all" in site.partitions and self.has("preemption by partition", 0.4):
            site.settings |= {"PreemptType": "preempt/partition_prio", "PreemptMode": "CANCEL"}
            for name in site.partitions:
                site.partitions[name] += " PriorityTier=1" if name == "all" else " PriorityTier=2 PreemptMode=OFF"
        elif self.has("preemption by QOS", 0.12):
            site.settings |= {"PreemptType": "preempt/qos", "PreemptMode": "CANCEL"}
            site.accounting.append("modify qos normal set preempt=low")
            self.qos["low"] = 2

    def draw_outages(self) -> None:
        events, host = self.site.events, self.random.choice(self.site.hosts())
        if self.has("drained node", 0.1):
            events.append((self.random.choice([-3, 7.5]), f"update NodeName={host} State=DRAIN Reason=disk"))
            events.append((self.random.randint(30, 50) + 0.5, f"update NodeName={host} State=RESUME"))
        elif self.has("reservation", 0.08):
            when = f"StartTime=now+{self.random.randint(5, 25)} Duration=1"
            events.append((-3, f"create reservation Reservation=work {when} Nodes={host} Users=root Flags=MAINT"))

    def size_on(self, nodes: Nodes, hosts: int) -> list[str]:
        cpus = nodes.cpus
        kind = self.pick({"part": 12, "whole": 2, "even": 3 * (hosts > 1), "tasks": 2 * (hosts > 1)})
        if nodes.gpus and self.random.random() < 0.85:
            model = self.random.choice([*nodes.gpus, ""])
            count = self.random.choice([1, 1, 2, nodes.gpus.get(model, 1)])
            gres = f"gpu:{model + ':' if model else ''}{min(count, nodes.gpus.get(model, count))}"
            gres = f"shard:{self.random.randint(1, 4)}" if nodes.shards and self.random.random() < 0.6 else gres
            return ["-N1", f"--gres={gres}", *self.random.choice(["", "-c2", "-c4", "-c6"]).split()]
        if kind == "whole":
            return [f"-N{self.random.randint(1, min(2, hosts))}", "--exclusive"]
        if kind == "even":
            return ["-N2", f"--ntasks-per-node={self.random.choice([2, cpus // 2, cpus])}"]
        if kind == "tasks":
            return [f"-n{cpus + self.random.choice([2, cpus // 2])}"]
        return ["-N1", f"-c{self.random.choice([1, 3, cpus // 4, cpus // 2, cpus // 2, 3 * cpus // 4, cpus])}"]

    def draw_job(self, at: float) -> Job:
        partition = self.random.choice(list(self.nodes_of))
        nodes = self.random.choice(self.nodes_of[partition])
        options = [
            f"--partition={partition}",
            f"--qos={self.pick(self.qos)}",
            f"--time={self.pick({1: 3, 2: 2, 4: 2})}",
        ]
        options += self.size_on(nodes, nodes.count)
        memory = [f"--mem={nodes.memory_mib // self.random.choice([2, 4, 8, 16])}", "--mem-per-cpu=1000"]
        options += [self.random.choice(memory)] if self.random.random() < 0.5 else []
        options += ["--constraint=big"] if nodes.prefix == "m" and self.random.random() < 0.5 else []
        options += ["--licenses=solver"] if "Licenses" in self.site.settings and self.random.random() < 0.5 else []
        return Job(at, self.random.choice(list(USERS)), self.random.randint(6, 30), options)

    def draw_jobs(self) -> None:
        jobs = self.site.jobs
        for number, host in enumerate(self.site.hosts() if self.opening_seconds else []):
            partition = "gpu" if host.startswith("g") else "cpu"
            options = [f"--partition={partition}", "--qos=high", "--time=2", "--exclusive", "--mem=1000"]
            options += ["--constraint=big"] if host.startswith("m") else []
            jobs.append(Job(0.2 * number, list(USERS)[number % 2 * 3], self.opening_seconds + 4 * number, options))
        at = 3.0
        for _ in range(max(5, min(30 - len(jobs), self.random.randint(3, 5) * len(self.site.hosts())))):
            jobs.append(self.draw_job(at))
            at += self.pick({0: 5, 2: 2, 5: 1})

    def draw_power_saving(self) -> None:
        if self.site.events or not self.has("power saving", 0.07):
            return
        programs = {"SuspendProgram": "/bin/true", "ResumeProgram": str(WORK / "boot"), "SuspendTimeout": "2"}
        self.site.settings |= programs | {"SuspendTime": "20", "ResumeTimeout": "60", "SlurmdTimeout": "20"}
        # They find every node down, which no job that came sooner could be sure of.
        for job in self.site.jobs[len(self.site.jobs) // 2 :]:
            job.at += 110 + self.opening_seconds


def draw_site(seed: int) -> Site:
    drawer = Drawer(seed)
    drawer.draw_nodes()
    drawer.draw_selection()
    drawer.draw_partitions()
    drawer.draw_accounts()
    drawer.draw_priority()
    drawer.draw_preemption()
    drawer.draw_outages()
    drawer.draw_jobs()
    drawer.draw_power_saving()
    return drawer.site
