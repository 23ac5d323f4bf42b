{{- if ne .Values.mode "remote" }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "xpviz.fullname" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "xpviz.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "xpviz.selector" . | nindent 4 }}
    app.kubernetes.io/component: {{ include "xpviz.front" . }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
{{- end }}
