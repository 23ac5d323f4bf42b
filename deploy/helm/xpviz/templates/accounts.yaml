{{- if .Values.serviceAccount.create }}
{{- range include "xpviz.roles" . | fromYaml }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "xpviz.labels" $ | nindent 4 }}
  {{- with $.Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
# Each Pod that needs a token asks for one.
automountServiceAccountToken: false
{{- end }}
{{- end }}
