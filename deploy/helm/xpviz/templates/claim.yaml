{{- if and (eq .Values.mode "single") .Values.persistence.enabled (not .Values.persistence.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "xpviz.fullname" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "xpviz.labels" . | nindent 4 }}
  annotations:
    # History cannot be read from the cluster again.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.persistence.size | quote }}
{{- end }}
