{{/* A container's variables. Takes `root` and `role`. */}}
{{- define "xpviz.environment" -}}
{{- $values := .root.Values }}
{{- $plain := dict "HOST" "0.0.0.0" "PORT" "8000" "DATA_DIR" "/data" "CONFIG" "/etc/xpviz/config/xpviz.yaml" }}
{{- $plain = merge $plain (dict "PUBLIC_URL" $values.publicUrl "LOG_LEVEL" $values.logs.level "LOG_FORMAT" $values.logs.format) }}
{{- $secret := dict "SECRET_KEY" (merge (dict) $values.secretKey (dict "existingSecret" (include "xpviz.fullname" .root))) }}

{{- if eq $values.mode "split" }}
{{- $secret = merge $secret (dict "DATABASE_URL" $values.database "REDIS_URL" $values.redis) }}
{{- end }}

{{- if .role.serves }}
{{- $_ := set $plain "AUTH" $values.auth.mode }}
{{- if eq $values.auth.mode "proxy" }}
{{- $_ := set $plain "TRUSTED_PROXIES" (join "," $values.auth.trustedProxies) }}
{{- else if eq $values.auth.mode "oidc" }}
{{- $plain = merge $plain (dict "OIDC_ISSUER" $values.auth.oidc.issuer "OIDC_CLIENT_ID" $values.auth.oidc.clientId) }}
{{- $_ := set $secret "OIDC_CLIENT_SECRET" $values.auth.oidc }}
{{- end }}
{{- if $values.metrics.enabled }}
{{- $_ := set $plain "METRICS_PORT" (toString $values.metrics.port) }}
{{- end }}
{{- end }}

{{- if .role.reviews }}
{{- with $values.access }}
{{- $plain = merge $plain (dict "USER_PREFIX" .userPrefix "GROUP_PREFIX" .groupPrefix "ADMIN_GROUPS" (join "," .adminGroups) "SHOW_WHOLE_TREES" (toString .showWholeTrees)) }}
{{- end }}
{{- end }}

{{- $variables := list }}
{{- range $name, $value := $plain }}
{{- if $value }}
{{- $variables = append $variables (dict "name" (print "XPVIZ_" $name) "value" $value) }}
{{- end }}
{{- end }}
{{- range $name, $from := $secret }}
{{- $ref := dict "secretKeyRef" (dict "name" $from.existingSecret "key" $from.key) }}
{{- $variables = append $variables (dict "name" (print "XPVIZ_" $name) "valueFrom" $ref) }}
{{- end }}

{{- $extra := concat $values.env (get $values .role.values).env }}
{{- range $variables }}
{{- $name := .name }}
{{- range $extra }}
{{- if eq .name $name }}
{{- fail (printf "env sets %s, which the chart sets from its own values. Set it there." $name) }}
{{- end }}
{{- end }}
{{- end }}
{{- concat $variables $extra | toYaml }}
{{- end }}
