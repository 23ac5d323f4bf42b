{{- if and (ne .Values.mode "remote") .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "xpviz.fullname" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "xpviz.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "xpviz.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  {{- /* A rule with no peers would admit everybody, so it is left out. */}}
  {{- $rules := list }}
  {{- range $port, $peers := dict "http" .Values.networkPolicy.from "metrics" .Values.networkPolicy.metricsFrom }}
  {{- if $peers }}
  {{- $rules = append $rules (dict "from" $peers "ports" (list (dict "port" $port))) }}
  {{- end }}
  {{- end }}
  ingress: {{- toYaml $rules | nindent 4 }}
{{- end }}
