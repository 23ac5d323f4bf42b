"""Why a Pod does not run."""

from typing import NamedTuple

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.outcomes import warning_events
from xpviz.core.diagnosis.problems import generalised
from xpviz.core.graph.details import Container, Pod
from xpviz.core.graph.reader import GraphReader
from xpviz.core.health import Health
from xpviz.core.tree.drafts import DraftNode


class Fault(NamedTuple):
    what: str
    """The text after the workload's name: "cannot pull image X"."""
    problem: str
    """The same text without names, so that other workloads can share it."""
    evidence: str
    advice: str
    command: str
    detail: str = ""
    """The message from the container or Kubernetes, without the restart count."""


def fault_of(pod: DraftNode, reader: GraphReader) -> Fault | None:
    events = [event.message for event in warning_events(pod, reader)]
    for container in pod.detail.unready if isinstance(pod.detail, Pod) else ():
        if fault := _cannot_start(pod, container, events) or _crashes(pod, container, events):
            return fault
    if pod.health is Health.FAILING and pod.status.summary == "Unschedulable":
        advice = (
            "Lower its requests, relax its node selector or tolerations, or add nodes that fit."
        )
        return _reported(pod, "has a Pod that no node can take", pod.status.message, advice)
    if pod.health is Health.FAILING:
        evidence = pod.status.message or pod.status.summary
        return _reported(pod, "has a Pod that failed", evidence, "Read the Pod's events.")
    if events and reader.elapsed(pod.since, reader.thresholds.not_reconciled):
        advice = "Correct the probe, volume or setting that the message names."
        return _reported(pod, "has a Pod that does not become ready", events[0], advice)
    return None


def _reported(pod: DraftNode, what: str, evidence: str, advice: str) -> Fault:
    reason = generalised(evidence.partition(" preemption:")[0], pod)
    return Fault(what, f"{what}: {reason}", evidence, advice, commands.describe(pod.id), evidence)


def _cannot_start(pod: DraftNode, container: Container, events: list[str]) -> Fault | None:
    evidence = f"{container.waiting}: {container.message}".strip(": ")
    if "Image" in container.waiting:
        # The Pod's status only says BackOff. The registry's error is in an event.
        pull_errors = [message for message in events if message.startswith("Failed to pull")]
        what = f"cannot pull image {container.image}"
        advice = "Check the image's name and tag, and the pull secret for its registry."
        evidence = "\n".join([*pull_errors[:1], evidence])
        return Fault(what, what, evidence, advice, commands.describe(pod.id))
    if container.waiting.endswith("Error"):
        advice = "Create the object that the message names, or correct the container's spec."
        fault = _reported(pod, "cannot start a container", evidence, advice)
        return fault._replace(what=f"cannot start container {container.name}")
    return None


def _crashes(pod: DraftNode, container: Container, events: list[str]) -> Fault | None:
    if container.waiting != "CrashLoopBackOff" and not container.exit_code:
        return None
    ended = f"{container.exit_reason or 'Exited'}, exit code {container.exit_code}"
    state = f"{ended}, {container.restarts} restarts. {container.waiting}: {container.message}"
    probes = [message for message in events if "probe failed" in message]
    evidence = "\n".join([state.strip(": "), *probes[:1]])
    previous = ["--previous"] if container.restarts else []
    logs = commands.on(pod.id, "logs", "-c", container.name, *previous)
    if container.exit_reason == "OOMKilled":
        what = f"runs out of memory in container {container.name}"
        return Fault(
            what, "runs out of memory", evidence, "Raise its memory limit.", logs, "OOMKilled"
        )
    what = f"crashes in container {container.name}"
    problem = f"crashes with exit code {container.exit_code}"
    termination_message = "" if container.message.startswith("back-off") else container.message
    detail = f"exit code {container.exit_code}. {termination_message}"
    return Fault(what, problem, evidence, "Read the container's log.", logs, detail)
