# Incidents in the shorthand of README.md. Only the advice of the first finding is judged.

config in another namespace:
  tree: &bucket
    id: Bucket.s3.aws.m.upbound.io/shop/logs
    spec: {providerConfigRef: {kind: ProviderConfig, name: prod}}
    synced: 'connect failed: cannot get referenced ProviderConfig: ProviderConfig.aws.m.upbound.io "prod" not found'
  others: [{id: ProviderConfig.aws.m.upbound.io/infra/prod}]
  advice: in namespace infra, which only resources in that namespace can use
config of the other kind:
  tree: *bucket
  others: [{id: ClusterProviderConfig.aws.m.upbound.io/prod}]
  advice: set spec.providerConfigRef.kind to ClusterProviderConfig
config in the other scope, and not another vendor's:
  tree: *bucket
  others: [{id: ProviderConfig.aws.upbound.io/prod}, {id: ProviderConfig.gcp.upbound.io/prod}]
  advice: in aws.upbound.io (cluster-scoped), but Bucket needs one in aws.m.upbound.io
  not_advice: gcp
config one letter off:
  tree: *bucket
  others: [{id: ProviderConfig.aws.m.upbound.io/shop/prd}, {id: ProviderConfig.aws.m.upbound.io/shop/test}]
  advice: ProviderConfig prd exists
  not_advice: test
configs that do exist:
  tree: *bucket
  others: [{id: ProviderConfig.aws.m.upbound.io/shop/live}, {id: ProviderConfig.aws.m.upbound.io/bank/test}]
  advice: in namespace shop include live.
  not_advice: [test, similar]

secret in another namespace:
  tree: &repo
    id: Repository.repo.github.upbound.io/docs
    synced: 'connect failed: cannot get terraform setup: cannot get credentials secret: Secret "hub-token" not found'
  others:
  - &hub
    id: ProviderConfig.github.upbound.io/default
    spec: {credentials: {source: Secret, secretRef: {name: hub-token, namespace: crossplane-system, key: credentials}}}
  - {id: Secret/upbound-system/hub-token}
  advice: Secret of that name in namespace upbound-system
secret with a similar name:
  tree: *repo
  others: [*hub, {id: Secret/crossplane-system/hub-tokens}]
  advice: Secret hub-tokens exists
secret that only ends the same:
  tree: *repo
  others: [*hub, {id: Secret/crossplane-system/slack-token}]
  not_advice: similar
secret with another key:
  tree:
    id: Repository.repo.github.upbound.io/docs
    synced: 'connect failed: cannot get terraform setup: cannot unmarshal github credentials as JSON: unexpected end of JSON input'
  others: [*hub, {id: Secret/crossplane-system/hub-token, data: {creds: '', url: ''}}]
  advice: Secret hub-token has no key credentials, which ProviderConfig default reads. It has creds and url
secret behind failing credentials, just rotated:
  tree:
    id: Repository.repo.github.upbound.io/docs
    since: 10m
    synced: 'observe failed: GET https://api.github.com/repos/acme/docs: 401 Bad credentials []'
  others: [*hub, {id: Secret/crossplane-system/hub-token, data: {credentials: ''}, edited: [external-secrets, 12m]}]
  advice:
  - reported 2 min after external-secrets wrote to Secret hub-token
  - reads key credentials of Secret hub-token in namespace crossplane-system
  not_advice: has no key
secret that the source does not use:
  tree:
    id: Bucket.s3.aws.upbound.io/logs
    synced: 'observe failed: api error AccessDenied: Access Denied'
  others:
  - {id: ProviderConfig.aws.upbound.io/default, spec: {credentials: {source: IRSA, secretRef: {name: old-keys, namespace: x, key: k}}}}
  advice: credentials source IRSA
  not_advice: old-keys
password under another key:
  tree:
    id: Role.postgresql.sql.crossplane.io/app
    spec: {forProvider: {passwordSecretRef: {name: app-login, namespace: db, key: password}}}
    synced: 'create failed: cannot create role: pq: empty string is not a valid password'
  others: [{id: Secret/db/app-login, data: {PASSWORD: '', user: ''}}]
  advice: It has PASSWORD.
key that a Pod reads:
  tree: &web
    id: App.example.org/shop/till
    children:
    - {id: Deployment.apps/shop/till-web, ready: false, spec: {replicas: 1, selector: {matchLabels: {app: web}}}, status: {readyReplicas: 0}}
  others:
  - id: Pod/shop/till-web-1
    metadata: {labels: {app: web}}
    status:
      phase: Pending
      containerStatuses: [{name: web, state: {waiting: {reason: CreateContainerConfigError, message: "couldn't find key host in Secret shop/db-conn"}}}]
  - {id: Secret/shop/db-conn, data: {endpoint: '', port: ''}}
  advice: has no key host, which Deployment till-web reads. It has endpoint and port
config map that a Pod reads:
  tree: *web
  others:
  - id: Pod/shop/till-web-1
    metadata: {labels: {app: web}}
    status:
      phase: Pending
      containerStatuses: [{name: web, state: {waiting: {reason: CreateContainerConfigError, message: 'configmap "settings" not found'}}}]
  - {id: ConfigMap/default/settings}
  advice: ConfigMap of that name in namespace default
object of a remote cluster:
  tree:
    id: Object.kubernetes.crossplane.io/limits
    synced: 'create failed: cannot create object: namespaces "teama" not found'
  others: [{id: Namespace/team-a}]
  not_advice: team-a
object of this cluster:
  tree:
    id: Object.kubernetes.crossplane.io/limits
    synced: 'create failed: cannot create object: namespaces "teama" not found'
  others:
  - {id: Namespace/team-a}
  - {id: ProviderConfig.kubernetes.crossplane.io/default, spec: {credentials: {source: InjectedIdentity}}}
  advice: Namespace team-a exists

reference one letter off:
  tree: &subnet
    id: Subnet.ec2.aws.m.upbound.io/shop/a
    spec: {forProvider: {vpcIdRef: {name: main-vpc}}}
    synced: 'cannot resolve references: mg.Spec.ForProvider.VPCID: cannot get referenced resource: VPC.ec2.aws.m.upbound.io "main-vpc" not found'
  others: [{id: VPC.ec2.aws.m.upbound.io/shop/main-vcp}]
  advice: VPC main-vcp exists
reference to another namespace and scope:
  tree: *subnet
  others: [{id: VPC.ec2.aws.m.upbound.io/net/main-vpc}, {id: VPC.ec2.aws.upbound.io/main-vpc}]
  advice: [of that name in namespace net, in ec2.aws.upbound.io (cluster-scoped)]
reference by the external name:
  tree: *subnet
  others: [{id: VPC.ec2.aws.m.upbound.io/shop/core-x7k2p, metadata: {annotations: {crossplane.io/external-name: main-vpc}}}]
  advice: main-vpc is the external name of VPC core-x7k2p
reference by the name in the Composition:
  tree: {id: Net.example.org/shop/edge, children: [*subnet, {id: VPC.ec2.aws.m.upbound.io/shop/edge-1f2e3d, as: main-vpc}]}
  advice: main-vpc is the composition resource name of VPC edge-1f2e3d

selector with a wrong value:
  tree: &selects
    id: Subnet.ec2.aws.m.upbound.io/shop/a
    spec: {forProvider: {vpcIdSelector: {matchLabels: {acme.io/net: core, env: prod}}}}
    synced: &unmatched 'cannot resolve references: mg.Spec.ForProvider.VPCID: no resources matched selector'
  others:
  - {id: VPC.ec2.aws.m.upbound.io/shop/far, metadata: {labels: {acme.io/net: edge, env: test}}}
  - {id: VPC.ec2.aws.m.upbound.io/shop/near, metadata: {labels: {acme.io/net: core, env: production}}}
  advice: VPC near has env=production, not env=prod
selector with a wrong key:
  tree: *selects
  others: [{id: VPC.ec2.aws.m.upbound.io/shop/near, metadata: {labels: {net: core, env: prod}}}]
  advice: has net=core, not acme.io/net=core
selector that lacks one of two labels:
  tree: *selects
  others: [{id: VPC.ec2.aws.m.upbound.io/shop/near, metadata: {labels: {acme.io/net: core}}}]
  advice: VPC near lacks the label env=prod
selector in another namespace:
  tree: *selects
  others: [{id: VPC.ec2.aws.m.upbound.io/net/near, metadata: &both {labels: {acme.io/net: core, env: prod}}}]
  advice: VPC near in namespace net would match, but vpcIdSelector looks in namespace shop
selector in the other scope:
  tree: *selects
  others: [{id: VPC.ec2.aws.upbound.io/near, metadata: *both}, {id: VPC.ec2.aws.m.upbound.io/shop/far}]
  advice: selects only VPC.ec2.aws.m.upbound.io, not VPC.ec2.aws.upbound.io
selector of another kind:
  tree: {id: Net.example.org/shop/edge, children: [*selects, {id: DefaultNetworkACL.ec2.aws.m.upbound.io/shop/acl, metadata: *both}]}
  advice: DefaultNetworkACL acl would match, but vpcIdSelector selects another kind
selector with another controller:
  tree:
    id: Stack.example.org/shop/all
    children:
    - {id: Net.example.org/shop/inner, children: [{id: VPC.ec2.aws.m.upbound.io/shop/near}]}
    - {id: Subnet.ec2.aws.m.upbound.io/shop/a, spec: {forProvider: {vpcIdSelector: {matchControllerRef: true}}}, synced: *unmatched}
  advice: VPC near would match, but another XR composes it
selector with nothing near:
  tree: *selects
  others: [{id: VPC.ec2.aws.m.upbound.io/net/far, metadata: {labels: {acme.io/net: core, env: test}}}]
  not_advice: far

composition one letter off:
  tree:
    id: XDb.example.org/ledger
    children: []
    spec: {compositionRef: {name: postgres-aws}, compositionRevisionRef: null}
    synced: 'cannot fetch Composition: cannot get Composition: Composition.apiextensions.crossplane.io "postgres-aws" not found'
  others:
  - {id: Composition.apiextensions.crossplane.io/postgres-aws2, spec: {compositeTypeRef: {apiVersion: example.org/v1, kind: XCache}}}
  - {id: Composition.apiextensions.crossplane.io/postgres.aws, spec: {compositeTypeRef: {apiVersion: example.org/v1, kind: XDb}}}
  advice: Composition postgres.aws exists
composition for another version:
  tree: &unselected
    id: XDb.example.org/ledger
    children: []
    spec: {compositionRef: null, compositionRevisionRef: null}
    synced: 'cannot select Composition: no compatible Compositions found'
  others: [{id: Composition.apiextensions.crossplane.io/xdb, spec: {compositeTypeRef: {apiVersion: example.org/v1alpha1}}}]
  advice: is for version v1alpha1, and this XR is v1
composition for the claim's kind:
  tree: *unselected
  others: [{id: Composition.apiextensions.crossplane.io/xdb, spec: {compositeTypeRef: {kind: Db}}}]
  advice: Composition xdb would match, but it is for Db.example.org
revision with another label:
  tree:
    id: XDb.example.org/ledger
    children: []
    spec: {compositionRevisionRef: null, compositionRevisionSelector: {matchLabels: {channel: stable}}}
    synced: 'cannot fetch Composition: no compatible CompositionRevisions found'
  others: [{id: CompositionRevision.apiextensions.crossplane.io/xdb-1a2b3c4, metadata: {labels: {channel: dev}}}]
  advice: [xdb-1a2b3c4 has channel=dev, (revision 1)]
function under its package's name:
  tree:
    id: XDb.example.org/ledger
    children: []
    synced: 'cannot compose resources: cannot run Composition pipeline step "kcl": cannot get gRPC client connection for Function "function-kcl": cannot find an active FunctionRevision (a FunctionRevision with spec.desiredState: Active)'
  others: [{id: Function.pkg.crossplane.io/lang, spec: {package: xpkg.example.org/contrib/function-kcl:v1}, conditions: {Healthy: true, Installed: true}}]
  advice: Function lang exists
environment config by name:
  tree:
    id: XDb.example.org/ledger
    children: []
    synced: 'cannot compose resources: pipeline step "env" returned a fatal result: cannot get selected environment configs: Required environment config "cluster-config" not found'
  others: [{id: EnvironmentConfig.apiextensions.crossplane.io/clusterconfig}]
  advice: EnvironmentConfig clusterconfig exists
environment config by label:
  tree:
    id: XDb.example.org/ledger
    children: []
    spec: {parameters: {stage: Prod}}
    synced: 'cannot select environment: failed to build reference at index 0: no EnvironmentConfig found that matches labels'
  others:
  - {id: EnvironmentConfig.apiextensions.crossplane.io/a, metadata: {labels: {stage: dev}}}
  - {id: EnvironmentConfig.apiextensions.crossplane.io/b, metadata: {labels: {stage: prod}}}
  advice: are b (stage=prod) and a

kind one letter off:
  tree: {id: XLake.example.org/raw, children: [], synced: 'cannot compose resources: cannot apply composed resource "b": no matches for kind "Buckett" in version "s3.aws.upbound.io/v1"'}
  others: [&known {id: Bucket.s3.aws.upbound.io/other}]
  advice: does serve Bucket.s3.aws.upbound.io
  not_advice: provider-aws-s3
kind in the other scope:
  tree: {id: XLake.example.org/raw, children: [], synced: 'cannot compose resources: cannot apply composed resource "b": no matches for kind "Bucket" in version "s3.aws.m.upbound.io/v1"'}
  others:
  - *known
  - {id: Provider.pkg.crossplane.io/s3, spec: {package: xpkg.example.org/acme/provider-aws-s3:v1.21.0}, conditions: {Healthy: true, Installed: true}}
  - id: ProviderRevision.pkg.crossplane.io/s3-1
    owner: Provider.pkg.crossplane.io/s3
    spec: {image: xpkg.example.org/acme/provider-aws-s3:v1.21.0}
    status: {objectRefs: [{kind: CustomResourceDefinition, name: buckets.s3.aws.upbound.io}]}
    conditions: {Healthy: true}
  advice: [does serve Bucket.s3.aws.upbound.io, 'Provider s3 is at v1.21.0, which has no namespaced kinds']
kind at another version:
  tree: {id: XLake.example.org/raw, children: [], synced: 'cannot compose resources: cannot apply composed resource "b": no matches for kind "Bucket" in version "s3.aws.upbound.io/v1beta3"'}
  others: [*known]
  advice: as v1. This asks for v1beta3
kind without its provider:
  tree: {id: XLake.example.org/raw, children: [*known], synced: 'cannot compose resources: cannot apply composed resource "q": no matches for kind "Queue" in version "sqs.aws.upbound.io/v1beta1"'}
  advice: provider-aws-sqs, which is not installed
ref that the template no longer makes:
  tree: &stale
    id: Lake.example.org/data/raw
    children: [{id: Topic.sns.aws.m.upbound.io/data/raw-1, unread: true}]
    synced: 'cannot compose resources: cannot get existing composed resources: cannot get composed resource: no matches for kind "Topic" in version "sns.aws.m.upbound.io/v1"'
  platform: false
  others:
  - id: CompositionRevision.apiextensions.crossplane.io/lake-1a2b3c4
    spec:
      pipeline:
      - step: render
        functionRef: {name: go}
        input:
          apiVersion: gotemplating.fn.crossplane.io/v1beta1
          inline: {template: "apiVersion: sqs.aws.m.upbound.io/v1\nkind: Queue\nmetadata:\n  annotations:\n    {{ setResourceNameAnnotation \"q\" }}\n"}
  advice: spec.crossplane.resourceRefs still lists Topic raw-1
  not_advice: Install the provider
ref of a Composition that cannot be read:
  tree: *stale
  advice: remove Topic raw-1 from the XR's spec.crossplane.resourceRefs too
  not_advice: no longer makes

kind that Crossplane may not read:
  tree:
    id: App.example.org/shop/till
    children: [{id: Queue.sqs.aws.m.upbound.io/shop/q}, {id: Service/shop/s}, {id: Certificate.cert-manager.io/shop/c, absent: true}]
    synced: 'cannot compose resources: cannot get composed resource: Timeout: failed waiting for *unstructured.Unstructured Informer to sync'
  advice: probably lacks access to Certificate.cert-manager.io.
permissions that Crossplane does not hold:
  tree:
    id: App.example.org/shop/till
    children: []
    synced: >-
      cannot compose resources: cannot apply composed resource "role": roles.rbac.authorization.k8s.io "r" is forbidden:
      user "system:serviceaccount:crossplane-system:crossplane" is attempting to grant RBAC permissions not currently held:
      {APIGroups:["batch"], Resources:["jobs"], Verbs:["get" "create"]}
  advice: lacks get, create on jobs.batch
quota that a workload exceeds:
  tree:
    id: App.example.org/shop/till
    children:
    - id: Deployment.apps/shop/till-web
      ready: false
      spec: {replicas: 1}
      conditions: {ReplicaFailure: {status: 'True', reason: FailedCreate, message: 'pods "till-web-1" is forbidden: exceeded quota: compute, requested: limits.cpu=2, used: limits.cpu=7, limited: limits.cpu=8'}}
  advice: ResourceQuota compute rejects the Pods of Deployment till-web
field one letter off:
  tree:
    id: App.example.org/shop/till
    children: []
    synced: 'cannot compose resources: cannot apply composed resource "q": failed to create typed patch object (shop/q; sqs.aws.m.upbound.io/v1, Kind=Queue): .spec.forProvider.delaySecond: field not declared in schema'
  others: [{id: Queue.sqs.aws.m.upbound.io/bank/q, spec: {forProvider: {delaySeconds: 5, region: x}}}]
  advice: but it has delaySeconds

provider out of memory:
  tree: &idle {id: Queue.sqs.aws.upbound.io/mail, synced: null}
  others:
  - &down
    id: Provider.pkg.crossplane.io/provider-aws-sqs
    conditions: {Healthy: 'UnhealthyPackageRevision: provider package deployment is unavailable with message: Deployment does not have minimum availability.'}
  - &killed
    id: Pod/crossplane-system/sqs-1
    metadata: &runs {labels: {pkg.crossplane.io/revision: provider-aws-sqs-0f1e2d}}
    status:
      phase: Running
      containerStatuses: [{name: package-runtime, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]
  evidence: OOMKilled
  advice: [runs out of memory, DeploymentRuntimeConfig, kubectl logs pod/sqs-1]
provider that says Healthy between crashes:
  tree: *idle
  others: [*killed]
  advice: Provider provider-aws-sqs runs out of memory
provider that crashes:
  tree: *idle
  others:
  - *down
  - id: Pod/crossplane-system/sqs-1
    metadata: *runs
    status:
      phase: Running
      containerStatuses: [{name: package-runtime, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: Error, exitCode: 1, message: "unknown long flag '--pol'"}}}]
  advice: [exit code 1, --pol, --previous]
provider that no node takes:
  tree: *idle
  others:
  - *down
  - id: Pod/crossplane-system/sqs-1
    metadata: *runs
    status: {phase: Pending}
    conditions: {PodScheduled: 'Unschedulable: 0/3 nodes are available: 3 Insufficient memory.'}
  advice: 3 Insufficient memory
pod of an earlier revision:
  tree: *idle
  others: [*down, {<<: *killed, metadata: {labels: {pkg.crossplane.io/revision: provider-aws-sqs-old}}}]
  not_advice: memory
dependency that two packages need:
  tree: *idle
  others:
  - id: Provider.pkg.crossplane.io/provider-aws-sqs
    conditions: {Healthy: 'UnhealthyPackageRevision: cannot resolve package dependencies: incompatible dependencies: existing package xpkg.example.org/acme/provider-family-aws@v1.9.0 is incompatible with constraint >=v2.0.0'}
  - &family {id: Provider.pkg.crossplane.io/family, spec: {package: xpkg.example.org/acme/provider-family-aws:v1.9.0}}
  - {id: ConfigurationRevision.pkg.crossplane.io/base-1, owner: Configuration.pkg.crossplane.io/base}
  - id: Lock.pkg.crossplane.io/lock
    packages:
    - {name: base-1, dependencies: [{package: xpkg.example.org/acme/provider-family-aws, constraints: <v2}]}
    - {name: provider-aws-sqs-0f1e2d, dependencies: [{package: xpkg.example.org/acme/provider-family-aws, constraints: '>=v2.0.0'}]}
  advice: Provider family is at v1.9.0; Provider provider-aws-sqs needs >=v2.0.0; Configuration base needs <v2
dependency from another registry:
  tree: *idle
  others:
  - id: Provider.pkg.crossplane.io/provider-aws-sqs
    conditions: {Healthy: 'UnhealthyPackageRevision: cannot resolve package dependencies: missing dependencies: "ghcr.io/contrib/provider-family-aws" (>=v1)'}
  - *family
  advice: Provider family is installed from xpkg.example.org/acme/provider-family-aws
rival for a definition:
  tree: *idle
  others:
  - id: Provider.pkg.crossplane.io/provider-aws-sqs
    conditions: {Healthy: 'UnhealthyPackageRevision: cannot establish control of object: queues.sqs.aws.upbound.io is already controlled by ProviderRevision monolith-9a (UID 1)'}
  - {id: ProviderRevision.pkg.crossplane.io/monolith-9a, owner: Provider.pkg.crossplane.io/monolith, spec: {image: acme/provider-aws:v0.47.0}}
  advice: Provider monolith (acme/provider-aws:v0.47.0) installs the same objects
configuration, which has no Pod:
  tree: {id: Configuration.pkg.crossplane.io/base, conditions: {Installed: true, Healthy: 'UnhealthyPackageRevision: something new'}}
  not_advice: Pod

sibling in another region:
  tree: &store
    id: Store.example.org/shop/orders
    children:
    - id: Instance.rds.aws.m.upbound.io/shop/orders-1
      spec: {forProvider: {region: eu-north-1, instanceClass: db.t2.micro, identifier: orders, engine: postgres}}
      synced: 'create failed: api error InvalidParameterCombination: RDS does not support creating a DB instance with this combination'
  trees:
  - id: Store.example.org/bank/ledger
    spec: {crossplane: {compositionRevisionRef: {name: store-old}}}
    children:
    - id: Instance.rds.aws.m.upbound.io/bank/ledger-1
      spec: {forProvider: {region: eu-west-1, instanceClass: db.t2.micro, identifier: ledger, engine: postgres, port: 5432}}
  advice: 'works for Store ledger in namespace bank, which has revision store-old (here 1) and region: eu-west-1 (here eu-north-1).'
sibling that plays another part, or fails too:
  tree: *store
  trees:
  - {id: Store.example.org/bank/ledger, children: [{id: Instance.rds.aws.m.upbound.io/bank/ledger-1, as: replica}]}
  - {id: Store.example.org/bank/loans, children: [{id: Instance.rds.aws.m.upbound.io/bank/loans-1, synced: failed}]}
  not_advice: works for
sibling with another config:
  tree: {id: Bucket.s3.aws.upbound.io/logs, spec: {forProvider: {acl: x}, providerConfigRef: {name: audit}}, synced: 'observe failed: api error AccessDenied: Access Denied'}
  others: [{id: Bucket.s3.aws.upbound.io/site, spec: {forProvider: {acl: y}}}, {id: ProviderConfig.aws.upbound.io/audit}]
  advice: It works for Bucket site, which has ProviderConfig default (here ProviderConfig audit).
sibling that sets a field:
  tree: &nil
    id: App.example.org/shop/till
    children: []
    since: 10m
    spec: {parameters: {size: small}}
    synced: 'cannot compose resources: pipeline step "render" returned a fatal result: cannot execute template: nil pointer evaluating interface {}.ttl'
  trees: [{id: App.example.org/shop/cart, children: [], spec: {parameters: {size: small, cache: {ttl: 60}}}}]
  advice: 'parameters.cache.ttl: 60 (here unset)'

field under which a template reads:
  tree:
    <<: *nil
    synced: 'pipeline step "render" returned a fatal result: template: manifests:3:9: executing "manifests" at <.observed.composite.resource.spec.backup.days>: nil pointer evaluating interface {}.days'
  advice: It reads spec.backup, which is not set
key that a template's map lacks:
  tree:
    <<: *nil
    synced: 'pipeline step "render" returned a fatal result: template: manifests:3:9: executing "manifests" at <$params.net.cidr>: map has no entry for key "net"'
  advice: It reads $params.net, which is not set
field that a patch requires:
  tree:
    <<: *nil
    synced: 'pipeline step "render" returned a fatal result: cannot apply the "FromCompositeFieldPath" patch at index 2: spec.parameters.zones: no such field'
  advice: It reads spec.parameters.zones, which is not set

function upgraded just before:
  tree: *nil
  others:
  - {id: Function.pkg.crossplane.io/function-go-templating, edited: [argocd-controller, 11m]}
  - {id: FunctionRevision.pkg.crossplane.io/function-go-templating-0f1e2d, age: 11m, spec: {image: acme/go:v0.9.0}}
  - &earlier {id: FunctionRevision.pkg.crossplane.io/go-old, owner: Function.pkg.crossplane.io/function-go-templating, spec: {image: acme/go:v0.8.0, desiredState: Inactive}}
  advice: This was reported 1 min after Function function-go-templating was changed from v0.8.0 to v0.9.0, by Argo CD
  not_advice: Correct it in the Composition
function upgraded afterwards:
  tree: *nil
  others: [{id: FunctionRevision.pkg.crossplane.io/function-go-templating-0f1e2d, age: 9m}, *earlier]
  not_advice: reported
function of another step upgraded:
  tree: *nil
  others:
  - {id: FunctionRevision.pkg.crossplane.io/function-auto-ready-0f1e2d, age: 11m}
  - {<<: *earlier, owner: Function.pkg.crossplane.io/function-auto-ready}
  not_advice: reported
revision just before:
  tree: *nil
  others:
  - {id: Composition.apiextensions.crossplane.io/app, edited: [kustomize-controller, 630s]}
  - &second {id: CompositionRevision.apiextensions.crossplane.io/app-1a2b3c4, age: 630s, spec: {revision: 2}}
  advice: 30 s after Composition app got revision 2, from Flux
revision before the tree was made:
  tree: {<<: *nil, age: 10m}
  others: [*second]
  not_advice: reported
edit just before:
  tree: {<<: *nil, edited: [kubectl-edit, 605s]}
  advice: 5 s after kubectl edit wrote to App till
edit long before, or by Crossplane:
  tree: {<<: *nil, edited: [apiextensions.crossplane.io/composite, 605s]}
  others: [{id: Composition.apiextensions.crossplane.io/app, edited: [helm, 2h]}, {<<: *second, age: 2h}]
  not_advice: reported

observed resource one letter off:
  tree:
    id: Database.postgresql.sql.crossplane.io/legacy
    metadata: {annotations: {crossplane.io/external-name: old_biling}}
    synced: 'observe failed: external resource does not exist'
  others: [{id: Database.postgresql.sql.crossplane.io/billing, metadata: {annotations: {crossplane.io/external-name: old_billing}}}]
  advice: [looks for old_biling, Database billing has the external name old_billing]

# After public reports.
namespaced config reads other namespace:
  tree:
    id: Group.groups.azuread.m.upbound.io/team-a/admins
    spec: {providerConfigRef: {kind: ProviderConfig, name: entra}}
    synced: 'connect failed: cannot initialize the Terraform plugin SDK async external client: cannot get terraform setup: cannot extract credentials: cannot get credentials secret: Secret "entra-creds" not found'
  others:
  - {id: ProviderConfig.azuread.m.upbound.io/team-a/entra, spec: {credentials: {source: Secret, secretRef: {name: entra-creds, namespace: crossplane-system, key: creds}}}}
  - {id: Secret/crossplane-system/entra-creds, data: {creds: ''}}
  advice: 'Put Secret entra-creds in namespace team-a'
second secret has wrong key:
  tree:
    id: Subaccount.account.btp.sap.crossplane.io/dev
    synced: 'connect failed: CIS Secret is empty or nil, please check config & secrets referenced in provider config'
  others:
  - id: ProviderConfig.btp.sap.crossplane.io/default
    spec: {cisCredentials: {source: Secret, secretRef: {name: cis, namespace: default, key: data}}, serviceAccountSecret: {source: Secret, secretRef: {name: sa, namespace: default, key: login}}}
  - {id: Secret/default/cis, data: {data: ''}}
  - {id: Secret/default/sa, data: {credentials: ''}}
  advice: 'Secret sa has no key login'
reference error outlives its cause:
  tree:
    id: XAccess.example.org/mock
    age: 3h
    children:
    - {id: Policy.iam.aws.crossplane.io/mock-s3, since: 170m, metadata: {annotations: {crossplane.io/external-name: 'arn:aws:iam::1:policy/mock'}}}
    - {id: RolePolicyAttachment.iam.aws.crossplane.io/mock-rpa, spec: {forProvider: {policyArnRef: {name: mock-s3}}}, synced: 'cannot resolve references: mg.Spec.ForProvider.PolicyARN: referenced field was empty (referenced resource may not yet be ready)'}
  advice: 'restart its provider'
ready target lacks the field:
  tree:
    id: Cluster.kafka.aws.upbound.io/events
    spec: {forProvider: {configurationInfo: [{arnRef: {name: tuned}, revisionRef: {name: tuned}}]}}
    synced: 'cannot resolve references: mg.Spec.ForProvider.ConfigurationInfo[i3].Revision: referenced field was empty (referenced resource may not yet be ready)'
  others: [{id: Configuration.kafka.aws.upbound.io/tuned, metadata: {annotations: {crossplane.io/external-name: 'arn:aws:kafka:x'}}}]
  advice: 'a value for Revision'
family upgrade blocked:
  tree: {id: Bucket.s3.aws.upbound.io/logs, age: 20m, synced: null}
  others:
  - {id: Provider.pkg.crossplane.io/provider-aws-s3, since: 25m, conditions: {Healthy: 'UnhealthyPackageRevision: '}}
  - id: ProviderRevision.pkg.crossplane.io/provider-aws-s3-0f1e2d
    age: 25m
    conditions: {Healthy: 'UnhealthyPackageRevision: '}
    events: ['SyncPackage: cannot establish control of object: providerconfigs.aws.upbound.io is already controlled by ProviderRevision family-old-77 (UID 12)']
  - {id: ProviderRevision.pkg.crossplane.io/family-old-77, owner: Provider.pkg.crossplane.io/family-old, spec: {image: 'upbound/provider-family-aws:v0.47.1'}}
  advice: 'Provider family-old'
upgrade to absent image looks healthy:
  tree:
    id: Provider.pkg.crossplane.io/provider-nop
    spec: {package: 'crossplane/provider-wat:latest'}
    status: {currentIdentifier: 'xpkg.upbound.io/crossplane-contrib/provider-nop:v0.2.0'}
    conditions: {Healthy: true, Installed: true}
    events: ['UnpackPackage: cannot unpack package: failed to fetch package digest from remote: GET https://index.docker.io/v2/crossplane/provider-wat/manifests/latest: UNAUTHORIZED: authentication required']
  advice: 'refuses access to crossplane/provider-wat:latest'
invalid name stays in refs:
  tree:
    id: XStore.example.org/media
    children: [{id: 'Bucket.s3.aws.upbound.io/%!s(<nil>)-media', absent: true}]
    synced: 'cannot compose resources: cannot get existing composed resources: cannot get composed resource: invalid resource name "%!s(<nil>)-media": [may not contain ''%'']'
  advice: 'remove its entry from spec.resourceRefs'
composed object has no namespace:
  tree:
    id: XApp.example.org/shop
    children: []
    synced: 'cannot compose resource at index 0: cannot apply composed resource: cannot create object: an empty namespace may not be set during creation'
  advice: 'metadata.namespace'
patch step names no earlier resource:
  tree:
    id: XCluster.example.org/orders
    children: []
    synced: 'cannot compose resources: pipeline step "patch" returned a fatal result: composed resource "dbcluster" has no base template, and was not produced by a previous Function in the pipeline'
  others:
  - id: CompositionRevision.apiextensions.crossplane.io/xcluster-1a2b3c4
    spec:
      pipeline:
      - {step: render, functionRef: {name: function-go-templating}, input: {apiVersion: gotemplating.fn.crossplane.io/v1beta1, inline: {template: "apiVersion: rds.aws.crossplane.io/v1alpha1\nkind: DBCluster\nmetadata:\n  annotations:\n    gotemplating.fn.crossplane.io/composition-resource-name: db-cluster\n"}}}
      - {step: patch, functionRef: {name: function-auto-ready}, input: {apiVersion: pt.fn.crossplane.io/v1beta1, resources: [{name: dbcluster}]}}
  advice: 'The earlier steps make db-cluster'
configuration holds invalid composition:
  tree:
    id: Configuration.pkg.crossplane.io/roles
    conditions: {Installed: true, Healthy: 'UnhealthyPackageRevision: cannot establish control of object: admission webhook "compositions.apiextensions.crossplane.io" denied the request: Composition.apiextensions.crossplane.io "roles.example.net" is invalid: spec.resources: Required value: an array of resources is required in Resources mode (the default if no mode is specified)'}
  advice: 'Set spec.resources of Composition roles.example.net'
v1 xr composes namespaced object:
  tree:
    id: XName.example.org/minimal
    children: []
    synced: 'cannot compose resources: cannot update composite resource spec.resourceRefs: failed to create typed patch object (/minimal; example.org/v1alpha1, Kind=XName): .spec.resourceRefs[0].namespace: field not declared in schema'
  advice: 'provider-kubernetes Object'
helm may not create namespace:
  tree:
    id: Release.helm.crossplane.io/argocd
    synced: 'create failed: failed to create namespace for release: namespaces is forbidden: User "system:serviceaccount:crossplane-system:provider-helm-b9e90b3c7ff8" cannot create resource "namespaces" in API group "" at the cluster scope'
  advice: 'acts as system:serviceaccount:crossplane-system:provider-helm'
selected target was deleted:
  tree:
    id: Role.role.keycloak.crossplane.io/role4
    ready: true
    spec: {forProvider: {compositeRolesRefs: [{name: role2}], compositeRolesSelector: {matchLabels: {use: v1}, policy: {resolution: Optional, resolve: Always}}}}
    synced: 'cannot resolve references: mg.Spec.ForProvider.CompositeRoles: cannot get referenced resource: Role.role.keycloak.crossplane.io "role2" not found'
  not_advice: similar
mirror refuses package:
  tree: {id: Cluster.elasticache.aws.upbound.io/cache, synced: null}
  others:
  - id: Provider.pkg.crossplane.io/provider-aws-elasticache
    conditions: {Healthy: 'UnhealthyPackageRevision: cannot initialize parser backend: failed to fetch package from remote: GET https://1.dkr.ecr.us-east-1.amazonaws.com/v2/upbound/provider-aws-elasticache/manifests/v0.46.1: unexpected status code 401 Unauthorized: Not Authorized'}
  advice: 'packagePullSecrets'
package never gets a status:
  tree: {id: Provider.pkg.crossplane.io/provider-aws, age: 12m, spec: {package: 'xpkg.upbound.io/crossplane-contrib/provider-aws:v0.51.1'}}
  advice: 'Check that Crossplane is running'
claim lags its ready xr:
  tree: {id: Db.example.org/shop/orders, role: claim, age: 2h, ready: 'Waiting: Claim is waiting for composite resource to become Ready', children: [{id: XDb.example.org/orders-x, children: [{id: Instance.rds.aws.upbound.io/orders-i}]}]}
  advice: 'restart'
two finalizers of other controllers:
  tree:
    id: Bucket.s3.aws.upbound.io/logs
    deleted: 2h
    metadata: {finalizers: [example.org/backup, example.org/audit]}
  advice: The finalizers example.org/backup and example.org/audit have blocked
