{{- if and (ne .Values.mode "remote") .Values.ingress.enabled }}
{{- $url := urlParse .Values.publicUrl }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "xpviz.fullname" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "xpviz.labels" . | nindent 4 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $url.hostname }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $url.hostname }}
      http:
        paths:
          - path: {{ trimSuffix "/" $url.path | default "/" | quote }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "xpviz.fullname" . | quote }}
                port: {name: http}
{{- end }}
