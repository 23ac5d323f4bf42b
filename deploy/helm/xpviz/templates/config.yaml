{{- if ne .Values.mode "remote" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "xpviz.fullname" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "xpviz.labels" . | nindent 4 }}
data:
  xpviz.yaml: | {{- include "xpviz.configFile" . | nindent 4 }}
{{- end }}
