{{- range list "pre-install" "post-upgrade" "pre-delete" }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ . }}
  annotations: {helm.sh/hook: {{ . }}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: hook, image: "{{ $.Values.image }}", command: [echo, "{{ . }} of {{ $.Values.page }}"]}]
---
{{- end }}
apiVersion: v1
kind: Pod
metadata:
  name: test
  annotations: {helm.sh/hook: test}
spec:
  restartPolicy: Never
  containers:
    - name: test
      image: {{ .Values.image }}
      command: [sh, -c, "until timeout 5 wget -qO- http://web | sed 's/^/served /' | grep {{ .Values.page }}; do sleep 0.2; done"]
