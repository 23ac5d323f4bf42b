{{- /* What values.schema.json cannot say, or could not say clearly. Renders nothing. */}}

{{- range $group, $resources := .Values.rbac.composedKinds }}
{{- range $resources }}
{{- if or (contains "*" $group) (contains "*" .) }}
{{- fail (printf "rbac.composedKinds has a wildcard (%s: %s). List each group and each resource by name." $group .) }}
{{- else if contains "/" . }}
{{- fail (printf "rbac.composedKinds names the subresource %s. xpviz reads none, and some grant more than reading." .) }}
{{- else if and (has $group (list "core" "")) (eq . "secrets") }}
{{- fail "rbac.composedKinds names secrets. Whoever may list Secrets may read their values, so this chart never grants that. Trees are whole without it." }}
{{- end }}
{{- end }}
{{- end }}

{{- if regexMatch "(^|[-:])(admin|edit)$|^crossplane$" .Values.rbac.crossplaneRole }}
{{- fail (printf "rbac.crossplaneRole is %s, which can write and can read Secrets. Use crossplane-view." .Values.rbac.crossplaneRole) }}
{{- end }}

{{- if ne .Values.mode "remote" }}

{{- if not .Values.auth.mode }}
{{- fail "Choose auth.mode: oidc, proxy, or none. With none, whoever can connect sees everything that xpviz can read." }}
{{- end }}
{{- if not .Values.image.repository }}
{{- fail "Set image.repository to where you pushed the image that the Dockerfile builds." }}
{{- end }}

{{- if and (eq .Values.auth.mode "proxy") (not .Values.auth.trustedProxies) }}
{{- fail "auth.mode=proxy needs auth.trustedProxies: the addresses or CIDR ranges of your login proxy." }}
{{- end }}
{{- if eq .Values.auth.mode "oidc" }}
{{- range list "issuer" "clientId" }}
{{- if not (get $.Values.auth.oidc .) }}
{{- fail (printf "auth.mode=oidc needs auth.oidc.%s." .) }}
{{- end }}
{{- end }}
{{- if not .Values.publicUrl }}
{{- fail "auth.mode=oidc needs publicUrl, to which the provider sends browsers back." }}
{{- end }}
{{- end }}

{{- range list "database" "redis" }}
{{- $given := (get $.Values .).existingSecret }}
{{- if and (eq $.Values.mode "split") (not $given) }}
{{- fail (printf "mode=split needs %s.existingSecret: a Secret that holds its URL. The chart runs neither PostgreSQL nor Redis." .) }}
{{- else if and (eq $.Values.mode "single") $given }}
{{- fail (printf "%s.existingSecret is set, but mode=single uses SQLite alone. Set mode=split." .) }}
{{- end }}
{{- end }}

{{- if hasKey .Values.config "clusters" }}
{{- fail "config.clusters is written by the chart. Use the values localCluster and clusters." }}
{{- end }}
{{- $names := .Values.localCluster.enabled | ternary (list .Values.localCluster.name) list }}
{{- range .Values.clusters }}
{{- if has .name $names }}
{{- fail (printf "Two clusters are named %s." .name) }}
{{- end }}
{{- $names = append $names .name }}
{{- end }}
{{- if not $names }}
{{- fail "There is no cluster to watch. Set localCluster.enabled, or list some in clusters." }}
{{- end }}

{{- range $group, $members := .Values.watch.groups }}
{{- if ne $.Values.mode "split" }}
{{- fail "watch.groups needs mode=split." }}
{{- end }}
{{- range $members }}
{{- if not (has . $names) }}
{{- fail (printf "watch.groups.%s names %s, which is no cluster or is in another group." $group .) }}
{{- end }}
{{- $names = without $names . }}
{{- end }}
{{- end }}

{{- if and .Values.ingress.enabled (not .Values.publicUrl) }}
{{- fail "ingress.enabled needs publicUrl, which gives the Ingress its host and path." }}
{{- end }}
{{- if and .Values.ingress.enabled .Values.networkPolicy.enabled (not .Values.networkPolicy.from) }}
{{- fail "The NetworkPolicy would shut out the Ingress. Name its controller in networkPolicy.from." }}
{{- end }}

{{- with .Values.metrics }}
{{- if and .serviceMonitor.enabled (not .enabled) }}
{{- fail "metrics.serviceMonitor.enabled needs metrics.enabled." }}
{{- end }}
{{- if and .serviceMonitor.enabled $.Values.networkPolicy.enabled (not $.Values.networkPolicy.metricsFrom) }}
{{- fail "The NetworkPolicy would shut out Prometheus. Name it in networkPolicy.metricsFrom." }}
{{- end }}
{{- if eq (int .port) 8000 }}
{{- fail "metrics.port cannot be 8000, where the pages are." }}
{{- end }}
{{- end }}

{{- end }}
