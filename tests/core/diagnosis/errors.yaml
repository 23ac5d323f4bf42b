# Errors in the forms that vendors write, with invented names. `parts` are those of the parsed error.
# The cause is a `provider-error` of `high` confidence unless the entry says otherwise, and each text
# in `says` is in its summary or advice.
aws-v2-denied:
  message: 'observe failed: failed to observe the resource: [{0 reading quota: operation error Service Quotas: GetServiceQuota, https response error StatusCode: 400, RequestID: 1f0c, AccessDeniedException: User: arn:aws:sts::111122223333:assumed-role/xp/1 is not authorized to perform: servicequotas:GetServiceQuota on resource: arn:aws:servicequotas:::vpc with an explicit deny in a service control policy  []}]'
  parts: {form: aws, operation: Service Quotas GetServiceQuota, code: AccessDeniedException, status: 400}
  category: credentials
  says: ['servicequotas:GetServiceQuota', 'assumed-role/xp/1', 'arn:aws:servicequotas:::vpc', service control policy]
aws-v2-enum-named-immutable:
  message: 'create failed: operation error ECR: CreateRepository, https response error StatusCode: 400, RequestID: 1f0c, InvalidParameterException: imageTagMutability must be one of MUTABLE, IMMUTABLE'
  parts: {field: imageTagMutability}
  says: [imageTagMutability, 'MUTABLE, IMMUTABLE']
aws-v2-field-named-rate-limit:
  message: 'create failed: api error WAFInvalidParameterException: rate limit must be greater than or equal to 100'
aws-v2-list:
  message: "create failed: api error ValidationException: 2 validation errors detected: Value 'go9' at 'runtime' failed to satisfy constraint: Member must satisfy enum value set: [java21, python3.12]; Value '1' at 'memorySize' failed to satisfy constraint: Member must have value greater than or equal to 128"
  parts: {field: runtime, sentence: 'runtime: must satisfy enum value set: [java21, python3.12]; memorySize: must have value greater than or equal to 128'}
  says: [runtime and memorySize]
aws-v1-client-list:
  message: "create failed: cannot create it: InvalidParameter: 2 validation error(s) found.\n- missing required field, CreateQueueInput.QueueName.\n- minimum field size of 1, CreateQueueInput.Tags.\n"
  parts: {code: InvalidParameter, sentence: 'QueueName: missing required field; Tags: minimum field size of 1'}
  says: [QueueName and Tags]
aws-v1-quota:
  message: "create failed: creating EC2 VPC: VpcLimitExceeded: The maximum number of VPCs has been reached.\n\tstatus code: 400, request id: 1f0c"
  parts: {code: VpcLimitExceeded, status: 400, sentence: The maximum number of VPCs has been reached.}
  says: [quota for VPCs]
aws-v1-struct:
  message: "create failed: InvalidParameterException: \n{\n  RespMetadata: {\n    StatusCode: 400,\n    RequestID: \"1f0c\"\n  },\n  Message_: \"Subnets are in one zone\"\n}"
  parts: {sentence: Subnets are in one zone}
aws-exists:
  message: 'create failed: operation error IAM: CreateRole, https response error StatusCode: 409, RequestID: 1f0c, EntityAlreadyExists: Role with name deployer already exists.'
  says: [external-name annotation to deployer]
aws-name-of-another-account:
  message: 'create failed: operation error S3: CreateBucket, https response error StatusCode: 409, RequestID: 1F, HostID: a/b=, BucketAlreadyExists: '
  says: [Choose another]
aws-xml:
  message: 'observe failed: <ErrorResponse><Error><Type>Sender</Type><Code>SignatureDoesNotMatch</Code><Message>The signature is wrong</Message></Error></ErrorResponse>'
  parts: {code: SignatureDoesNotMatch, sentence: The signature is wrong}
  category: credentials
aws-absent-dependency:
  message: "create failed: api error InvalidVpcID.NotFound: The vpc ID 'vpc-0a1b' does not exist"
  kind: Subnet.ec2.aws.upbound.io
  says: [vpc-0a1b, account and region]
postgresql-absent-database:
  kind: Grant.postgresql.sql.crossplane.io
  message: 'create failed: cannot create grant: pq: database "orders" does not exist'
  confidence: medium
  says: [orders, external system]
google-details:
  message: "create failed: [{0 Error creating Topic: googleapi: Error 403: Pub/Sub API has not been used in project 4711 before or it is disabled.\nDetails:\n[\n  {\n    \"@type\": \"type.googleapis.com/google.rpc.ErrorInfo\",\n    \"metadata\": {\"service\": \"pubsub.googleapis.com\"},\n    \"reason\": \"SERVICE_DISABLED\"\n  }\n]  []}]"
  parts: {form: google, code: SERVICE_DISABLED, status: 403, sentence: Pub/Sub API has not been used in project 4711 before or it is disabled.}
  says: [Enable, project 4711]
google-denied:
  message: "observe failed: googleapi: Error 403: Required 'compute.networks.get' permission for 'projects/p/global/networks/n', forbidden"
  category: credentials
  says: [compute.networks.get, projects/p/global/networks/n]
google-field:
  message: "create failed: googleapi: Error 400: Invalid value for field 'resource.diskSizeGb': '1'. Disk size must be at least 10 GB., invalid"
  parts: {code: invalid, field: resource.diskSizeGb}
  says: [resource.diskSizeGb, at least 10 GB]
google-quota:
  message: "create failed: googleapi: Error 403: Quota 'NETWORKS' exceeded. Limit: 5.0 globally., quotaExceeded"
  says: [NETWORKS, '5.0']
google-operation:
  message: 'create failed: Error waiting for Creating Instance: Error code 7, message: The caller may not'
  parts: {code: PermissionDenied, sentence: The caller may not}
  category: credentials
google-exists:
  message: "create failed: googleapi: Error 409: The resource 'projects/p/global/networks/n' already exists, alreadyExists"
  says: [annotation to projects/p/global/networks/n]
azure-autorest:
  message: "observe failed: network.SubnetsClient#Get: Failure responding to request: StatusCode=403 -- Original Error: autorest/azure: Service returned an error. Status=403 Code=\"AuthorizationFailed\" Message=\"The client 'c' with object id 'ab-12' does not have authorization to perform action 'Microsoft.Network/virtualNetworks/read' over scope '/subscriptions/s' or the scope is invalid.\""
  parts: {form: azure, operation: SubnetsClient Get, code: AuthorizationFailed, status: 403}
  category: credentials
  says: [ab-12, Microsoft.Network/virtualNetworks/read, /subscriptions/s]
azure-core-nested:
  message: "create failed: PUT https://management.example.org/s/vm?api-version=1\n--------------------------------------------------------------------------------\nRESPONSE 409: 409 Conflict\nERROR CODE: DeploymentFailed\n--------------------------------------------------------------------------------\n{\n  \"error\": {\n    \"code\": \"DeploymentFailed\",\n    \"message\": \"At least one operation failed.\",\n    \"details\": [{\"code\": \"Conflict\", \"message\": \"{\\\"error\\\": {\\\"code\\\": \\\"SkuNotAvailable\\\", \\\"message\\\": \\\"The size is sold out.\\\"}}\"}]\n  }\n}"
  parts: {operation: 'PUT https://management.example.org/s/vm', code: SkuNotAvailable, status: 409, sentence: The size is sold out.}
  says: [another zone or size]
azure-unregistered:
  message: "create failed: performing Create: unexpected status 409 (409 Conflict) with error: MissingSubscriptionRegistration: The subscription is not registered to use namespace 'Microsoft.App'."
  says: [Register the resource provider Microsoft.App]
azure-import:
  message: 'create failed: [{0 A resource with the ID "/subscriptions/s/resourceGroups/g" already exists - to be managed via Terraform this resource needs to be imported into the State.  []}]'
  says: [annotation to /subscriptions/s/resourceGroups/g]
grpc:
  message: 'observe failed: rpc error: code = Unknown desc = cannot list: rpc error: code = Unauthenticated desc = no session'
  parts: {form: grpc, code: Unauthenticated, sentence: no session}
  category: credentials
upjet-replace:
  message: 'update failed: async update failed: refuse to update the external resource because the following update requires replacing it: cannot change the value of the argument "availability_zone" from "eu-west-1a" to "eu-west-1b"'
  parts: {form: terraform, field: availability_zone}
  says: [availabilityZone, 'back to "eu-west-1a"', deleting]
terraform-argument:
  message: "observe failed: cannot plan:\n│ Error: Unsupported argument\n│\n│   on main.tf line 3:\n│    3:   sise = 1\n│\n│ An argument named \"sise\" is not expected here.\n"
  parts: {code: Unsupported argument, field: sise}
terraform-wraps-aws:
  message: 'observe failed: Error acquiring the state lock: operation error DynamoDB: PutItem, api error ExpiredTokenException: It is too old'
  category: credentials
  says: [expired]
helm-chart:
  kind: Release.helm.crossplane.io
  message: 'create failed: failed to install release: failed to pull chart: chart "redis" version "99.0.0" not found in https://charts.example.org repository'
  says: ['chart "redis" version "99.0.0"']
helm-hook:
  kind: Release.helm.crossplane.io
  message: 'update failed: failed to upgrade release: pre-upgrade hooks failed: job db-migrate failed: BackoffLimitExceeded'
  says: [pre-upgrade, Job db-migrate]
helm-template:
  kind: Release.helm.crossplane.io
  message: 'create failed: failed to install release: template: shop/templates/ingress.yaml:7:14: executing "x" at <.Values.host.name>: nil pointer evaluating interface {}.name'
  says: ['shop/templates/ingress.yaml:7']
helm-pending:
  kind: Release.helm.crossplane.io
  message: 'update failed: failed to upgrade release: another operation (install/upgrade/rollback) is in progress'
  says: [helm history]
kubernetes-struct:
  kind: Object.kubernetes.crossplane.io
  message: 'update failed: cannot apply object: Deployment.apps "web" is invalid: spec.selector: Invalid value: v1.LabelSelector{MatchLabels:map[string]string{"app":"web"}, MatchExpressions:[]v1.LabelSelectorRequirement(nil)}: field is immutable'
  parts: {form: kubernetes, field: spec.selector, sentence: 'Deployment.apps "web" is invalid: spec.selector: field is immutable'}
  category: invalid-resource
  says: [spec.selector cannot be changed]
kubernetes-enum:
  kind: Object.kubernetes.crossplane.io
  message: 'create failed: Service "web" is invalid: [spec.type: Unsupported value: "Public": supported values: "ClusterIP", "NodePort", <nil>: Invalid value: "null": some validation rules were not checked]'
  category: invalid-resource
  says: [spec.type, '"ClusterIP", "NodePort"']
postgresql:
  message: 'create failed: cannot create role: pq: permission denied to create role (42501)'
  parts: {form: sql, code: '42501'}
  category: credentials
  says: [create role]
pgx:
  message: 'create failed: ERROR: database "orders" already exists (SQLSTATE 42P04)'
  says: [annotation to orders]
mysql:
  message: "observe failed: cannot select user: Error 1045 (28000): Access denied for user 'admin'@'10.0.0.1' (using password: YES)"
  category: credentials
  says: [for admin]
refused:
  message: 'observe failed: Get "https://git.example.org/api": dial tcp 10.0.0.7:8443: connect: connection refused'
  parts: {form: network, operation: 'GET https://git.example.org/api', code: connection refused}
  says: [git.example.org, '10.0.0.7:8443']
certificate:
  message: 'observe failed: Get "https://vault.example.org/v1": tls: failed to verify certificate: x509: certificate signed by unknown authority'
  says: [certificate of vault.example.org]
http-body:
  message: 'create failed: POST https://api.example.org/teams: 401 {"message":"Who are you?"}'
  parts: {form: http, status: 401, sentence: 'Who are you?'}
  category: credentials
http-403-for-a-rate-limit:
  message: 'observe failed: GET https://api.example.org/repos/a: 403 API rate limit exceeded for user 7'
  category: throttled
  confidence: medium
words-immutable:
  message: 'update failed: the field storageType is immutable'
  confidence: medium
  says: [storageType]
words-enum-named-immutable:
  message: 'create failed: imageTagMutability must be one of MUTABLE, IMMUTABLE'
  confidence: medium
  says: ['MUTABLE, IMMUTABLE']
words-field-named-rate-limit:
  message: 'create failed: rate limit must be greater than or equal to 100'
  confidence: medium
words-denied:
  message: 'create failed: permission denied'
  category: credentials
  confidence: medium
own-policies:
  message: '`spec.managementPolicies` is set to a non-default value but the feature is not enabled: [Observe]'
  category: invalid-resource
  says: [--enable-management-policies]
own-api-server:
  message: 'cannot update managed resource annotations: etcdserver: request timed out'
  category: not-reconciled
  confidence: medium
secret-absent:
  message: 'observe failed: cannot compare it: cannot get the source: Secret "db-seed" not found'
  category: missing-resource
  says: [Secret db-seed]
words-no-token:
  message: 'observe failed: [{0 no access token set on the client  []}]'
  category: credentials
  confidence: medium
words-missing-permission:
  message: 'create failed: missing permission on "folders/7": resourcemanager.projects.create'
  category: credentials
  confidence: medium
  says: [permission resourcemanager.projects.create]
google-login-without-quota-project:
  message: 'create failed: googleapi: Error 403: The a.googleapis.com API requires a quota project. Details: [{"reason": "SERVICE_DISABLED"}]'
  category: credentials
  confidence: medium
  says: [quota project]
azure-retryable-is-no-rate-limit:
  message: 'update failed: StatusCode=429 Code="RetryableError" Message="Retry." Details=[{"code":"PeerUnsettled","message":"The peer is being changed."}]'
  parts: {code: PeerUnsettled}
  says: [another operation]
aws-attempts-are-no-quota:
  message: 'observe failed: operation error S3: HeadBucket, exceeded maximum number of attempts, 3, Head "https://s3.example.org/a": context deadline exceeded'
  confidence: medium
  says: [s3.example.org does not answer]
template-left-a-gap:
  message: 'observe failed: reading "projects/<no value>/topics/a": googleapi: Error 400: Bad, badRequest'
  says: [the Composition read a value that is not set]
helm-two-immutable-fields:
  kind: Release.helm.crossplane.io
  message: 'update failed: cannot patch "a" with kind Service: Service "a" is invalid: spec.clusterIP: Invalid value: "": field is immutable && cannot patch "b" with kind RoleBinding: RoleBinding "b" is invalid: roleRef: Invalid value: rbac.RoleRef{Name:"c"}: cannot change roleRef'
  category: invalid-resource
  says: [spec.clusterIP and roleRef cannot be changed]
helm-wait:
  kind: Release.helm.crossplane.io
  message: 'create failed: failed to install release: timed out waiting for the condition'
  confidence: medium
  says: [waitTimeout]
postgresql-words:
  message: 'create failed: pq: must be member of role "owners"'
  category: credentials
  confidence: medium
  says: ['must be member of role "owners"']
