"""Clusters that change at random, and a `World` that is told of each change."""

import copy
import random

from tests.core.world import KINDS, World
from tests.support.mangling import demo_kinds, demo_objects
from tests.support.objects import (
    deleted,
    event,
    failing,
    id_of,
    managed,
    obj,
    own,
    ready,
    ref,
    unready,
    xr,
)
from xpviz.core.graph.reader import Thresholds
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import PARENT_ROLES

CONFIG = "ClusterProviderConfig.aws.m.upbound.io/default"
XRS = [f"App.example.org/a/{name}" for name in "xyz"] + [f"XNet.example.org/{n}" for n in "xy"]
CLAIMS = ["Net.example.org/a/x", "Net.example.org/b/x"]
QUEUES = [f"Queue.sqs.aws.m.upbound.io/a/{name}" for name in "xy"] + ["Queue.sqs.aws.upbound.io/x"]
PLAIN = ["ConfigMap/a/x", "ConfigMap/b/x", "Secret/a/x", "Deployment.apps/a/x", "Pod/a/x"]
IDS = [*XRS, *CLAIMS, *QUEUES, *PLAIN, CONFIG]
# How long a child has been absent is the one thing that only a running cache can know.
PATIENCE = Thresholds(absent=0)


class Drift:
    """Subclasses say what an object may turn into."""

    def __init__(self, seed, catalogue, objects=()):
        self.chance = random.Random(seed)
        self.catalogue = catalogue
        self.kinds = set(catalogue)
        self.held = {str(id_of(manifest)): manifest for manifest in objects}
        self.events = []
        self.world = World(*objects, catalogue=catalogue, thresholds=PATIENCE)

    def step(self, changes):
        for _ in range(changes):
            self._change(self.any_id(), self.chance.random())
        self.world.now += self.chance.choice([0.001, 1, 400, 2000])

    def afresh(self):
        """A world that gets all objects at once, in another order."""
        objects = [*self.held.values(), *self.events]
        self.chance.shuffle(objects)
        fresh = World(*objects, catalogue=self.catalogue, kinds=self.kinds, thresholds=PATIENCE)
        fresh.now, fresh.forbidden = self.world.now, set(self.world.forbidden)
        # Only a watcher that was running at the time can know this.
        fresh.cache.graph.fine_until = dict(self.world.cache.graph.fine_until)
        return fresh

    def _change(self, id, roll):
        world = self.world
        if roll < 0.06:
            self.kinds = self.catalogue.keys() - self._some_kinds()
            world.serve(self.kinds)
        elif roll < 0.12:
            world.forbid_only(self._some_kinds())
        elif roll < 0.17 and id in self.held:
            self.events.append(event(self.held[id], f"cannot do thing {len(self.events)}"))
            world.put(self.events[-1])
        elif roll < 0.33 and id in self.held:
            world.remove(self.held.pop(id))
        else:
            self.held[id] = self.any_version(id)
            world.put(self.held[id])

    def _some_kinds(self):
        ids = (self.any_id() for _ in range(self.chance.randrange(3)))
        return {GroupKind.parse(id.partition("/")[0]) for id in ids}


class Tangle(Drift):
    """So few objects that shared children, cycles and reused names are common."""

    def __init__(self, seed):
        super().__init__(seed, KINDS)

    def any_id(self):
        return self.chance.choice(IDS)

    def any_version(self, id):
        return any_object(self.chance, id)


class Estate(Drift):
    """The demo: packages, configs, revisions, Usages, Operations and deliveries."""

    def __init__(self, seed):
        objects, kinds = demo_objects(), demo_kinds()
        super().__init__(seed, kinds, objects)
        self._originals = dict(self.held)
        self._by_kind = {}
        for id, manifest in sorted(self.held.items()):
            self._by_kind.setdefault(GroupKind.of(manifest), []).append(id)
        self._parents = [m for m in objects if kinds[GroupKind.of(m)].role in PARENT_ROLES]

    def any_id(self):
        """By kind, so that the few providers change as often as the many resources."""
        if (gone := sorted(self._originals.keys() - self.held)) and self.chance.random() < 0.15:
            return self.chance.choice(gone)
        return self.chance.choice(self.chance.choice([*self._by_kind.values()]))

    def any_version(self, id):
        chance, made = self.chance, copy.deepcopy(self._originals[id])
        sibling = self._originals[chance.choice(self._by_kind[GroupKind.of(made)])]
        match chance.randrange(8):
            case 0:
                made["metadata"]["uid"] = f"another-{id}"
            case 1:
                own(chance.choice(self._parents), made)
            case 2:
                deleted(made)
            case 3:
                made["spec"] = sibling.get("spec", {})
            case 4:
                made["metadata"]["labels"] = sibling["metadata"].get("labels", {})
            case 5 | 6:
                for condition in made.get("status", {}).get("conditions", ()):
                    condition["status"] = chance.choice(["True", "False", "False", "Unknown"])
        return made


def any_object(chance, id):
    def some(ids):
        return obj(picked := chance.choice(ids), metadata={"uid": picked + chance.choice("1112")})

    def some_ref(ids):
        return ref(some(ids), namespaced=chance.random() < 0.7)

    labels = {"tier": chance.choice("ab")}
    fields = {
        "conditions": chance.choice(
            [ready(), ready(), unready("Unready resources: x"), failing(), []]
        ),
        "metadata": {"uid": id + chance.choice("1112"), "labels": labels},
    }
    if id in XRS:
        refs = [some_ref(chance.choice([XRS, IDS])) for _ in range(chance.randrange(4))]
        made = xr(id, refs=refs, legacy=id.startswith("XNet"), **fields)
        if chance.random() < 0.4:
            made["spec"]["claimRef"] = ref(some(CLAIMS), namespaced=True)
    elif id in CLAIMS:
        made = obj(id, spec=chance.choice([{}, {"resourceRef": some_ref(XRS[3:])}]), **fields)
    elif id in QUEUES:
        pointers = [
            {"queueRef": {"name": chance.choice("xy")}},
            {"queueSelector": {"matchLabels": {"tier": "a"}}},
            {"queueSelector": {"matchControllerRef": True}},
            {"keySecretRef": {"name": "x", "namespace": "a"}},
        ]
        writes = chance.choice([{}, {"writeConnectionSecretToRef": {"name": "x"}}])
        made = managed(id, for_provider=chance.choice(pointers), spec=writes, **fields)
    else:
        made = obj(id, spec={"selector": {"matchLabels": labels}}, **fields)
    if chance.random() < 0.4:
        own(some(XRS), made)
    return deleted(made) if chance.random() < 0.1 else made
