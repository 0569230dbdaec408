apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  shown: {{ toJson .Values.shown | quote }}
{{- if and .Values.failsWithout (not (lookup "v1" "ConfigMap" "default" (default "" .Values.failsWithout))) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: Not_Valid}
{{- end }}
{{- if and .Values.hangsWithout (not (lookup "v1" "ConfigMap" "default" (default "" .Values.hangsWithout))) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}
  annotations: {helm.sh/hook: post-install}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers: [{name: hook, image: none}]
{{- end }}
