"""After any series of manifests, with a third party's edits in between, we leave what kubectl leaves.

Each object has a twin in a second namespace, to which only kubectl applies. Ours gets its manifests from
jobtrail, and now and then from kubectl. `make test-updates` tries many more seeds.
"""

import base64
import json
import os
import random
import subprocess

import pytest

import jobtrail
from tests.cluster.namespace import Namespace
from tests.cluster.programs import find

SEEDS = range(int(os.environ.get("JOBTRAIL_TEST_UPDATES", "1")))
ROUNDS = 5
STRATEGIC = "application/strategic-merge-patch+json"
SERVER_SIDE = ["--server-side", "--force-conflicts"]
# With nothing to complete, it succeeds without a pod.
POD = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox"}]}
JOB = {"metadata": {"generateName": "work-"}, "spec": {"completions": 0, "template": {"spec": POD}}}
NOT_CONTENT = {
    *("uid", "namespace", "resourceVersion", "generation", "creationTimestamp", "managedFields", "status"),
    *("clusterIP", "clusterIPs", "deployment.kubernetes.io/revision"),
    *("deprecated.daemonset.template.generation", "kubectl.kubernetes.io/last-applied-configuration"),
}


class Versions(random.Random):
    """Makes a new version of each object.

    kubectl's two ways differ. The plain one removes a whole map or list that is dropped, with what others
    have put into it, so there each keeps its first item. The server-side one is at fault with `stringData`,
    `Recreate` and control characters, so there those are not used.
    """

    is_plain = True

    def some(self, *items):
        return [
            each for number, each in enumerate(items) if (self.is_plain and not number) or self.random() < 0.6
        ]

    def maybe(self, **fields):
        return {key: value for key, value in fields.items() if self.random() < 0.6}

    def texts(self, count=4, size=1):
        letters = "abé" if size > 1 else "ab😀" + "\x85\u2028\x7f" * self.is_plain  # an apply is read as YAML
        return {key: self.choice(letters) * size for key in self.some(*(f"k{n}" for n in range(count)))}

    def labels(self):
        return {key: self.choice("ab") for key in self.some("k0", "k1", "k2")}

    def container(self, name):
        sources = {"value": self.choice("ab")}, {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
        probes = {"exec": {"command": ["true"]}}, {"tcpSocket": {"port": 80}}
        env = [{"name": "A", "value": self.choice("ab")}]
        env += [{"name": each} | self.choice(sources) for each in "BCD" if self.random() < 0.6]
        return {"name": name, "image": f"busybox:{self.choice('12')}", "env": env} | self.maybe(
            args=self.sample("abc", 2),
            ports=[{"containerPort": port} for port in (80, self.choice((81, 82)))],
            resources={"requests": {"cpu": self.choice(("0.1", "200m"))} | self.maybe(memory="1Mi")},
            livenessProbe=self.choice(probes),
        )

    def template(self, **spec):
        sources = {"emptyDir": {}}, {"configMap": {"name": "a"}}, {"secret": {"secretName": "a"}}
        volumes = [
            {"name": "v0", "emptyDir": {}},
            *[{"name": "v1"} | self.choice(sources)][: self.randint(0, 1)],
        ]
        spec |= {
            "containers": [self.container(name) for name in ("app", "helper")[: self.randint(1, 2)]],
            "volumes": volumes,
            "nodeSelector": {"no": "node"},
        }
        more = self.maybe(tolerations=[{"key": self.choice("ab"), "operator": "Exists"}])
        return {"metadata": {"labels": self.labels() | {"app": "a"}}, "spec": spec | more}

    def controller(self, **spec):
        return {"spec": {"selector": {"matchLabels": {"app": "a"}}, "template": self.template(), **spec}}

    def objects(self):
        def encoded(texts):
            return {key: base64.b64encode(text.encode()).decode() for key, text in texts.items()}

        rolling = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": self.randint(1, 2)}}
        strategy = self.choice((rolling, {"type": "Recreate"})) if self.is_plain else rolling
        job = {"spec": {"template": self.template(restartPolicy="Never")}}
        ports = [{"name": f"p{port}", "port": port} for port in (80, self.choice((81, 82)))]
        rule = {"apiGroups": [""], "resources": self.sample(("pods", "events"), 1), "verbs": ["get"]}
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
        found = [
            ("v1", "ConfigMap", {"data": self.texts()} | self.maybe(binaryData={"b": "AAE="})),
            ("v1", "ConfigMap", {"data": self.texts(count=1000)}),
            ("v1", "ConfigMap", {"data": self.texts(size=15_000 if self.is_plain else 80_000)}),
            ("v1", "Secret", {"data": encoded(self.texts())}),
            ("v1", "ServiceAccount", self.maybe(imagePullSecrets=[{"name": self.choice("ab")}])),
            ("v1", "Service", {"spec": {"ports": ports} | self.maybe(selector={"app": self.choice("ab")})}),
            ("v1", "PersistentVolumeClaim", {"spec": claim}),
            ("rbac.authorization.k8s.io/v1", "Role", {"rules": [rule] * self.randint(1, 2)}),
            (
                "networking.k8s.io/v1",
                "NetworkPolicy",
                {"spec": {"podSelector": {"matchLabels": self.labels()}}},
            ),
            ("apps/v1", "Deployment", self.controller(replicas=0, **self.maybe(strategy=strategy))),
            ("apps/v1", "StatefulSet", self.controller(replicas=0, serviceName="a")),
            ("apps/v1", "DaemonSet", self.controller(**self.maybe(minReadySeconds=1))),
            ("batch/v1", "CronJob", {"spec": {"schedule": "0 0 1 1 *", "suspend": True, "jobTemplate": job}}),
        ]
        return [
            {
                "apiVersion": version,
                "kind": kind,
                "metadata": {"name": f"o{number}", "labels": self.labels(), "annotations": self.texts()},
                **rest,
            }
            for number, (version, kind, rest) in enumerate(found)
        ]

    def edit_of(self, thing):
        """It adds things of its own, and changes or removes one of the manifest's."""
        ours = "k0" if self.is_plain else self.choice(("k0", "k1"))
        texts = self.maybe(theirs=self.choice(("eA==", "eQ==")), **{ours: self.choice(("eA==", None))})
        app = {"name": "app"} | self.maybe(
            env=[{"name": "THEIRS", "value": "x"}], image="theirs", workingDir="/a"
        )
        containers = [app, {"name": "agent", "image": "agent"}][: self.randint(1, 2)]
        pod = {"containers": containers} | self.maybe(volumes=[{"name": "theirs", "emptyDir": {}}])
        template = {"template": {"spec": pod}}
        rest = {
            **{kind: {"data": texts} for kind in ("ConfigMap", "Secret")},
            **{kind: {"spec": template} for kind in ("Deployment", "StatefulSet", "DaemonSet")},
            "CronJob": {"spec": {"jobTemplate": {"spec": template}}},
            "Service": {"spec": {"ports": [{"name": "theirs", "port": 90}]}},
        }
        return {"metadata": {"annotations": texts}} | rest.get(thing["kind"], {})


def kubectl(ns, objects, *arguments):
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    command = [find("kubectl"), "--kubeconfig", ns.kubeconfig, *arguments, "-f-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout


def path_of(ns, thing):
    root = "/api" if thing["apiVersion"] == "v1" else "/apis"
    plural = f"{thing['kind'].lower()}s".replace("policys", "policies")
    return f"{root}/{thing['apiVersion']}/namespaces/{ns.name}/{plural}/{thing['metadata']['name']}"


def content(value, *, in_any_order):
    """kubectl's two ways put other people's items at different places in a list."""
    if isinstance(value, dict):
        kept = (key for key in value if key not in NOT_CONTENT)
        return {key: content(value[key], in_any_order=in_any_order) for key in kept if value[key] != {}}
    if not isinstance(value, list):
        return value
    items = [content(each, in_any_order=in_any_order) for each in value]
    return (
        sorted(items, key=lambda each: str(each.get("name") if isinstance(each, dict) else ""))
        if in_any_order
        else items
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("way", [[], SERVER_SIDE], ids=["plain", "server-side"])
def test_generated_changes(cluster, ns, way, seed):
    versions = Versions(seed)
    versions.is_plain = not way
    with Namespace(cluster, {}) as theirs:
        for number in range(ROUNDS):
            objects = versions.objects()
            kubectl(theirs, objects, "apply", *way)
            # kubectl's server-side apply drops no field of another manager's, so it may only come first.
            if (number + seed) % 3 == 0 and not (way and number):
                kubectl(ns, objects, "apply", *way)
            else:
                submission = jobtrail.Submission([*objects, JOB])
                assert jobtrail.wait(submission, kubeconfig=ns.kubeconfig, timeout=120).succeeded
            for thing in objects:
                ours, its = (cluster.api.request("GET", path_of(each, thing)) for each in (ns, theirs))
                assert content(ours, in_any_order=not way) == content(its, in_any_order=not way), number
                edit = versions.edit_of(thing)
                for each in (ns, theirs):
                    cluster.api.request(
                        "PATCH", path_of(each, thing) + "?fieldManager=other", edit, STRATEGIC
                    )
