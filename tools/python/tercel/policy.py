"""A scheduling policy in Python. policy_protocol.proto explains each field; times are seconds."""

from __future__ import annotations

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, Protocol

from google.protobuf import descriptor_pb2, message_factory


class Amounts(Protocol):
    cores: float
    memory_mib: float
    gpus: float


class Setup(Protocol):
    nodes: Sequence[Amounts]
    seed: int


class Option(Protocol):
    partition: str
    nodes: int
    whole_nodes: bool
    size: Amounts
    limit: float
    estimate: float
    eligible: Sequence[int]


class Job(Protocol):
    id: int
    user: int
    account: int
    submit: float
    options: Sequence[Option]


class Running(Protocol):
    id: int
    option: int
    start: float
    expected_end: float
    nodes: Sequence[int]


class Instant(Protocol):
    """What has happened since the last decision. Take the lists in this order."""

    now: float
    preempted: Sequence[int]
    queued: Sequence[Job]
    running: Sequence[Running]
    ended: Sequence[int]
    withdrawn: Sequence[int]
    free: Amounts


class Decisions:
    """They are carried out when `decide` returns: preemptions first, and then starts in their order."""

    def __init__(self, answer: Any) -> None:
        self._answer = answer

    def start(
        self, job_id: int, *, option: int | None = None, nodes: Sequence[int] = (), if_possible: bool = False
    ) -> None:
        """Without `if_possible`, a job that cannot start ends the run. The next instant says which did."""
        self._answer.start.add(id=job_id, option=option, nodes=nodes, if_possible=if_possible)

    def preempt(self, job_id: int) -> None:
        self._answer.preempt.append(job_id)

    def wake_at(self, time: float) -> None:
        self._answer.wake_at.append(time)


class Policy(ABC):
    def begin(self, setup: Setup) -> None:  # noqa: B027
        """Comes before the first decision."""

    @abstractmethod
    def decide(self, instant: Instant, decisions: Decisions) -> None: ...


def serve(policy: Policy) -> None:
    """Answers Tercel, and returns when the replay ends. From this call on, what is printed goes to standard error."""
    if sys.stdin.isatty():
        sys.exit(f'Tercel runs this program: tercel run --policy "python3 {sys.argv[0]}" ...')
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    messages = _messages(sys.stdin.buffer)
    description = next(messages, None)
    if description is None:
        return
    # The first message describes the others, so this package needs no generated code.
    types = message_factory.GetMessages([descriptor_pb2.FileDescriptorProto.FromString(description)])
    instant_type, answer_type = types["tercel.protocol.Instant"], types["tercel.protocol.Answer"]
    policy.begin(types["tercel.protocol.Setup"].FromString(next(messages)))
    for message in messages:
        answer = answer_type()
        policy.decide(instant_type.FromString(message), Decisions(answer))
        data = answer.SerializeToString()
        answers.write(len(data).to_bytes(4, "little") + data)
        answers.flush()


def _messages(stream: BinaryIO) -> Iterator[bytes]:
    while length := stream.read(4):
        yield stream.read(int.from_bytes(length, "little"))
